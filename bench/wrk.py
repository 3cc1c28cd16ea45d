"""Runs wrk against a port on loopback, for a fixed time."""

import math
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import msgspec

from bench import arrivals
from bench.client import HOST, Request
from hubbub.core.errors import Problem
from hubbub.runtime import machine

CONNECTIONS = 64
# One thread keeps up with several web processes. A power of two divides an ordered list evenly.
THREADS = 2 if machine.cores() > 4 else 1
SCRIPT = Path(__file__).with_name("replay.lua")


class Outcome(msgspec.Struct):
    sent: int
    answered: int
    refused: int  # Of those answered: a status of 400 or more.
    lost: int
    bytes: int
    seconds: float
    p50: float  # Milliseconds.
    p99: float
    cpu: float  # wrk's own seconds.

    @property
    def rate(self) -> float:
        return self.answered / self.seconds

    @property
    def faults(self) -> list[str]:
        counts = {"error statuses": self.refused, "socket errors or time-outs": self.lost}
        found = [f"{count:,} {what}" for what, count in counts.items() if count]
        return found if self.answered else ["no answers"]


def find() -> str:
    if path := shutil.which("wrk"):
        return path
    raise Problem("The benchmark needs wrk. Install it with `apt install wrk` or `brew install wrk`.")


class Load:
    """Requests that are ready to be sent. `ordered` goes round them in turn, and otherwise they are drawn."""

    def __init__(
        self, port: int, requests: Sequence[Request], *, ordered: bool = False, rate: int = 0
    ) -> None:
        self.requests = requests
        self.rate = rate
        self._port = port
        self._order = "ordered" if ordered else "random"
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self._file = tempfile.NamedTemporaryFile(prefix="hubbub-bench-")
        self._file.writelines(request.on_the_wire(self._port) + b"\0" for request in self.requests)
        self._file.flush()
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
        self._file.close()

    def start(self, seconds: float) -> None:
        self._process = subprocess.Popen(self._command(seconds), stdout=subprocess.PIPE)

    def _command(self, seconds: float) -> list[str | Path]:
        # A paced load needs only enough connections to hold its rate when answers take half a second.
        connections = min(CONNECTIONS, max(self.rate // 2, 8)) if self.rate else CONNECTIONS
        options = [
            f"-t{THREADS}",
            f"-c{connections}",
            f"-d{math.ceil(seconds)}s",
            "--timeout=10s",
            "-s",
            SCRIPT,
        ]
        arguments = [self._file.name, self._order, str(self.rate), str(THREADS)]
        return [find(), *options, f"http://{HOST}:{self._port}/", "--", *arguments]

    def ends_within(self, seconds: float) -> bool:
        assert self._process
        try:
            self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            return False
        return True

    def outcome(self) -> Outcome:
        assert self._process
        output, _ = self._process.communicate()
        if self._process.returncode:
            raise Problem(f"wrk failed: {output.decode()}")
        return msgspec.json.decode(output.splitlines()[-1], type=Outcome)


class Arrivals(Load):
    """A paced load whose latencies count from when each request was due."""

    def _command(self, seconds: float) -> list[str | Path]:
        arguments = (self._file.name, self._order, self.rate, self._port, seconds)
        return [sys.executable, "-P", arrivals.__file__, *map(str, arguments)]
