"""Running `hubbub` as a user would."""

import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress

import httpx

from hubbub.runtime import processes
from tests.support.client import Client
from tests.support.waiting import eventually

HUBBUB = (sys.executable, "-m", "hubbub")
START_SECONDS = 90
# These say where the servers come from. Any other setting of the developer's could point at a real site.
INHERITED_SETTINGS = ("HUBBUB_CACHE", "HUBBUB_CONDA_CHANNEL")


def environment(**settings):
    """Variables for a command. Settings are spelled as a user would: `signup="closed"`, `rate_limits="on"`."""
    env = {k: v for k, v in os.environ.items() if not k.startswith("HUBBUB_") or k in INHERITED_SETTINGS}
    for name, value in settings.items():
        text = ("on" if value else "off") if isinstance(value, bool) else str(value)
        env[f"HUBBUB_{name.upper()}"] = text
    return env


def hubbub(*args, env=None, input="", timeout=150):
    """Run a command to its end, and return its `CompletedProcess`."""
    command = [*HUBBUB, *map(str, args)]
    return subprocess.run(
        command, env=env or environment(), input=input, capture_output=True, text=True, timeout=timeout
    )


def tied_to_this_run():
    """`HUBBUB`, but it ends with the test run even if that is killed. Linux ties it to the starting thread."""
    if threading.current_thread() is not threading.main_thread():
        return HUBBUB
    return processes.python_module("hubbub.runtime.parts", str(os.getpid()), "command")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_ready(url):
    with Client(url) as client, suppress(httpx.TransportError):
        return client.get("/readyz").status_code == 200
    return False


class Running:
    """A command that goes on until it is stopped, writing to a log file."""

    def __init__(self, command, log, **options):
        self.log = log
        with log.open("ab") as output:
            self._log_start = output.tell()
            self.process = subprocess.Popen(
                list(map(str, command)), stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options
            )
        self.pid = self.process.pid

    @property
    def output(self):
        return self.log.read_bytes()[self._log_start :].decode(errors="replace")

    def check_alive(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.process.args} ended with {self.process.returncode}:\n{self.output}")

    def wait_until(self, check):
        def passes():
            self.check_alive()
            assert check(), self.output
            return True

        eventually(passes, START_SECONDS)

    def stop(self, how=signal.SIGTERM):
        processes.end(self.process, 60, how)
        return self.process.returncode
