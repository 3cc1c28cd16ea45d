"""`serve`: starts every part of a site in order, restarts what dies, and stops them in reverse."""

import asyncio
import http.client
import os
import signal
import subprocess
import time
from contextlib import ExitStack, closing, suppress
from types import FrameType

import structlog

from hubbub.core.errors import Problem
from hubbub.infra.settings import Settings
from hubbub.runtime import data_folder, processes
from hubbub.runtime.address import Address
from hubbub.runtime.embedded.postgres import Postgres
from hubbub.runtime.errors import StartError
from hubbub.runtime.nightly import NightlyBackups
from hubbub.runtime.servers import Servers, running_servers

log = structlog.get_logger()

WATCH_SECONDS = 0.1
READY_POLL_SECONDS = 0.02
READY_SECONDS = 120
STOP_SECONDS = 25  # Longer than the web processes are given to finish their requests.
LONGEST_PAUSE_SECONDS = 5.0
STEADY_SECONDS = 10.0


class _Stop(BaseException):
    """Raised by a signal, wherever the supervisor happens to be."""


class _Pauses:
    """Restarts at once the first time, then ever more slowly while the part keeps dying."""

    def __init__(self) -> None:
        self._last = self._pause = 0.0

    def is_over(self) -> bool:
        return time.monotonic() >= self._last + self._pause

    def restarted(self) -> None:
        steady = time.monotonic() - self._last > STEADY_SECONDS
        self._pause = WATCH_SECONDS if steady else min(self._pause * 2, LONGEST_PAUSE_SECONDS)
        self._last = time.monotonic()


class _Part:
    def __init__(self, settings: Settings, name: str, *arguments: str, stdout: int | None = None) -> None:
        self.name = name
        self._command = processes.python_module("hubbub.runtime.parts", str(os.getpid()), name, *arguments)
        self._env = os.environ | settings.to_env()
        self._stdout = stdout
        self.process = self._start()

    def _start(self) -> "subprocess.Popen[bytes]":
        # In a session of its own, so that Ctrl-C reaches the supervisor alone and the parts stop in order.
        return subprocess.Popen(
            self._command,
            env=self._env,
            stdin=subprocess.DEVNULL,
            stdout=self._stdout,
            start_new_session=True,
        )

    def revive(self) -> bool:
        if self.process.poll() is None:
            return False
        self.process = self._start()
        return True

    def result(self, failure: str) -> str:
        output, _ = self.process.communicate()
        if self.process.returncode:
            raise StartError(f"{failure} The reason is above.")
        return (output or b"").decode().strip()

    def close(self) -> None:
        processes.end(self.process, STOP_SECONDS)


def serve(settings: Settings, address: Address, workers: int, *, demo: bool = False) -> None:
    """Run the site until SIGTERM or Ctrl-C."""
    _stop_on_signals()
    with suppress(_Stop), ExitStack() as stack:
        stack.enter_context(data_folder.claimed(settings, address.url))
        stack.enter_context(address.reserved())
        servers = stack.enter_context(running_servers(settings))
        applied = asyncio.run(servers.migrate())
        # A new site takes them all, which is no news and would bury the set-up link.
        if applied and int(applied[0].partition("_")[0]) > 1:
            log.info("migrated", migrations=applied)
        parts = _start_parts(stack, servers.settings, address, workers, demo)
        nightly = NightlyBackups(
            settings.data,
            lambda: _Part(servers.settings, "nightly").process,
            wanted=any(isinstance(server, Postgres) for server in servers.embedded),
        )
        _watch(servers, parts, stack.enter_context(closing(nightly)))


def _stop_on_signals() -> None:
    # Under nohup, a hang-up is ignored already and stays so.
    hang_up = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]
    signals = [signal.SIGINT, signal.SIGTERM, *hang_up]

    def stop(_number: int, _frame: FrameType | None) -> None:
        for number in signals:
            signal.signal(number, signal.SIG_IGN)  # A second Ctrl-C must not cut the orderly stop short.
        raise _Stop

    for number in signals:
        signal.signal(number, stop)


def _start_parts(
    stack: ExitStack, settings: Settings, address: Address, workers: int, demo: bool
) -> list[_Part]:
    # The worker stops after the web processes, though it starts after them: the first page does not need it.
    background = stack.enter_context(ExitStack())
    foreground = stack.enter_context(ExitStack())
    worker = None
    if demo:
        worker = background.enter_context(closing(_Part(settings, "worker")))
        with closing(_Part(settings, "command", "demo", "--size", "small", "--if-empty")) as filling:
            filling.result("The sample content could not be created.")
    web = foreground.enter_context(
        closing(_Part(settings, "web", address.host, str(address.port), str(workers)))
    )
    with closing(_Part(settings, "setup-path", stdout=subprocess.PIPE)) as asking:
        setup_path = asking.result("The site's database could not be read.")
    _wait_until_ready(web, address)
    worker = worker or background.enter_context(closing(_Part(settings, "worker")))
    _announce(settings, address, setup_path)
    return [web, worker]


def _wait_until_ready(web: _Part, address: Address) -> None:
    deadline = time.monotonic() + READY_SECONDS
    while time.monotonic() < deadline:
        if web.process.poll() is not None:
            raise StartError("The web processes could not start. The reason is above.")
        connection = http.client.HTTPConnection(address.local_host, address.port, timeout=5)
        with closing(connection), suppress(OSError, http.client.HTTPException):
            connection.request("GET", "/readyz")
            if connection.getresponse().status == http.HTTPStatus.OK:
                return
        time.sleep(READY_POLL_SECONDS)
    raise StartError(
        f"The site was not ready after {READY_SECONDS} seconds. See {address.url}/readyz and the log."
    )


def _announce(settings: Settings, address: Address, setup_path: str) -> None:
    public = settings.public_url or address.url
    lines = [f"Hubbub is running at {public}"]
    if setup_path:
        lines.append(f"Create the first admin with this link, which works once: {public}{setup_path}")
    lines.append(f"Its data is in {settings.data}. Press Ctrl-C to stop.")
    print("\n".join(lines), flush=True)


def _watch(servers: Servers, parts: list[_Part], nightly: NightlyBackups) -> None:
    watched = [(server.name, server.revive, _Pauses()) for server in servers.embedded]
    watched += [(part.name, part.revive, _Pauses()) for part in parts]
    while True:
        nightly.tend()
        time.sleep(WATCH_SECONDS)
        for name, revive, pauses in watched:
            try:
                if pauses.is_over() and revive():
                    log.warning("restarted after an unexpected exit", part=name)
                    pauses.restarted()
            except (OSError, Problem) as error:
                log.error("could not restart", part=name, error=str(error))
                pauses.restarted()
