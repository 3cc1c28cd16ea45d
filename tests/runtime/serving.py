"""Running `hubbub serve`, and finding the processes it started."""

import os
import signal
from contextlib import suppress
from pathlib import Path

from tests.support import Client
from tests.support.client import PASSWORD, expect
from tests.support.commands import Running, environment, free_port, tied_to_this_run

ANNOUNCEMENT = "Press Ctrl-C to stop."


def _read(pid, name):
    with suppress(OSError):
        return Path(f"/proc/{pid}/{name}").read_bytes().replace(b"\0", b" ").decode(errors="replace")
    return ""


def _state_and_parent(pid):
    state, parent = (_read(pid, "stat").rpartition(")")[2].split() or ["Z", 0])[:2]
    return state, int(parent)


def is_running(pid):
    return _state_and_parent(pid)[0] != "Z"


def descendants(root):
    """The command line of each live process below `root`, by pid."""
    parents = {int(pid): _state_and_parent(pid)[1] for pid in os.listdir("/proc") if pid.isdecimal()}
    found = [root]
    for pid in found:
        found += [child for child, parent in parents.items() if parent == pid]
    return {pid: _read(pid, "cmdline") for pid in found[1:] if is_running(pid)}


def kill(*pids):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


class Serve(Running):
    def __init__(self, folder, *args, port=None, program=None, env=None, workers=1, **options):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        command = [
            *(program or tied_to_this_run()),
            "serve",
            "--port",
            self.port,
            "--workers",
            workers,
            *args,
        ]
        super().__init__(command, folder / f"serve-{self.port}.log", env=env or environment(), **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def announced(self):
        self.wait_until(lambda: ANNOUNCEMENT in self.output)
        return self

    def pid_of(self, matches):
        return next((pid for pid, line in descendants(self.pid).items() if matches(line)), None)

    def sign_up(self, name):
        with Client(self.url) as visitor:
            return visitor.post("/v1/accounts", json={"username": name, "password": PASSWORD})

    def check_has_account(self, name):
        with Client(self.url) as visitor:
            expect(visitor.post("/v1/sessions", json={"username": name, "password": PASSWORD}), 201)
