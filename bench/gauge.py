"""Measures the floor: once on its own, and again between rows, since a machine's speed drifts within a run."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench import sites, usage
from bench.client import HOST, Request
from bench.measure import Measured
from bench.wrk import Load
from hubbub.runtime import machine

BETWEEN_ROWS_SECONDS = 2


class Gauge:
    def __init__(self, pid: int, load: Load, longest: int) -> None:
        self._pid, self._load, self._longest = pid, load, longest
        self.latest = 0.0  # Answers a second.

    def alone(self, seconds: int) -> Measured:
        before = usage.cpu_seconds(self._pid).total()
        self._load.start(min(seconds, self._longest))
        outcome = self._load.outcome()
        cpu = Counter(web=usage.cpu_seconds(self._pid).total() - before, wrk=outcome.cpu)
        self.latest = outcome.rate
        return Measured(outcome, cpu, outcome.faults)

    def since_last_look(self, site_pid: int) -> float:
        """The mean of the floor now and then. It is raised by the share of the cores that the idle site takes."""
        earlier, before = self.latest, usage.cpu_seconds(site_pid).total()
        outcome = self.alone(BETWEEN_ROWS_SECONDS).outcome
        taken = usage.cpu_seconds(site_pid).total() - before
        self.latest /= max(1 - taken / (outcome.seconds * machine.cores()), 0.1)
        return (earlier + self.latest) / 2


@contextmanager
def running(workers: int, longest: int, scratch: Path) -> Iterator[Gauge]:
    port = sites.free_port()
    command = [sys.executable, "-m", "granian", "--interface=asgi", "--loop=uvloop", "--no-ws"]
    command += [f"--working-dir={Path(__file__).parents[1]}", f"--workers={workers}"]
    command += [f"--host={HOST}", f"--port={port}", "bench.floor:app"]
    with sites.serving(command, port, "/", scratch / "floor.log") as pid, Load(port, [Request("/")]) as load:
        gauge = Gauge(pid, load, longest)
        gauge.alone(2)  # Until every worker is up and warm.
        yield gauge
