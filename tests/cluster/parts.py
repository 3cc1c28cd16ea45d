"""What the parts share: each is one or more processes on loopback, with its files in a folder of its own."""

import os
import random
import signal
import socket
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

from hubbub.runtime.processes import die_with
from tests.support.commands import Running

# Below the range that outgoing connections take theirs from, so that a part can come back on the same port.
PORTS = range(10_000, 30_000)

_given = set()


def spare_port():
    while True:
        port = random.SystemRandom().choice(PORTS)
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            if port not in _given:
                _given.add(port)
                return port


def listens(port):
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Startable:
    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()


class Part(Startable):
    """One process. A subclass takes its ports in `__init__`, and gives `command`, `is_ready` and `env`.

    After `stop` or `kill`, `start` brings it back with the same ports and files.
    """

    def __init__(self, folder: Path):
        self.folder = folder
        self.running = None
        folder.mkdir(parents=True, exist_ok=True)

    @property
    def env(self):
        """The HUBBUB_ variables that make a site use this part."""
        return {}

    def command(self):
        """Installs and prepares what is needed, and returns the command to run."""
        raise NotImplementedError

    def options(self):
        """More arguments for `Popen`, such as `env`."""
        return {}

    def is_ready(self):
        raise NotImplementedError

    def launch(self):
        """`start`, without the wait."""
        # Linux sends the signal when the starting thread ends, so only the main one may ask for it.
        on_main = threading.current_thread() is threading.main_thread()
        self.running = Running(
            self.command(),
            self.folder / "output.log",
            start_new_session=True,  # Ctrl-C goes to whoever started it, which stops the parts in order.
            preexec_fn=partial(die_with, os.getpid(), signal.SIGTERM) if on_main else None,
            **{"cwd": self.folder, **self.options()},
        )

    def wait_until_ready(self):
        self.running.wait_until(self.is_ready)

    def start(self):
        self.launch()
        self.wait_until_ready()

    def stop(self):
        if self.running:
            self.running.stop()
            self.running = None

    def kill(self):
        """`kill -9` of the process and its children."""
        if self.running:
            with suppress(ProcessLookupError):
                os.killpg(self.running.pid, signal.SIGKILL)
            self.running.process.wait()
            self.running = None


class Group(Startable):
    """Parts that make one store, in `members`."""

    def start(self):
        """Starts those that are not running, all at once."""
        starting = [member for member in self.members if not member.running]
        for member in starting:
            member.launch()
        for member in starting:
            member.wait_until_ready()

    def stop(self):
        for member in self.members:
            member.stop()

    def kill(self):
        for member in self.members:
            member.kill()
