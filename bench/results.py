"""What a run found, as it is saved, and the median of several runs."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hubbub.core.errors import Problem


class Rate(Struct):
    name: str
    title: str
    rate: float  # Answers a second.
    ratio: float  # To the floor, as measured before and after it.
    p50: float  # Milliseconds.
    p99: float
    bytes: float
    cpu: dict[str, float]  # Microseconds a request, by kind of process.
    target: float | None = None
    limits: dict[str, float] = {}  # On p50 and p99.
    twin: str | None = None  # The row whose rate sets this one's target.
    faults: list[str] = []
    runs: int = 1


class Figure(Struct):
    name: str
    title: str
    value: float  # What runs are put in order by.
    measured: str
    target: str
    is_met: bool
    faults: list[str] = []
    runs: int = 1


class Run(Struct):
    size: str
    cores: int
    workers: int
    longest: int  # Seconds.
    readers: int | None = None  # If not every account.
    rates: list[Rate] = []
    figures: list[Figure] = []

    @property
    def counts(self) -> bool:
        return not any(row.faults for row in (*self.rates, *self.figures))

    def save(self, file: Path) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(msgspec.json.format(msgspec.json.encode(self)))


Row = TypeVar("Row", Rate, Figure)


def load(file: Path) -> Run:
    try:
        return msgspec.json.decode(file.read_bytes(), type=Run)
    except OSError as error:
        raise Problem(f"Cannot read {file}: {error.strerror}.") from None
    except msgspec.DecodeError as error:
        raise Problem(f"{file} holds no results of the benchmark: {error}.") from None


def median_of(runs: Sequence[Run]) -> Run:
    """Each row comes from the runs that have it and in which it counts."""
    first = runs[0]
    for setting in ("size", "cores", "workers", "readers"):
        if len({getattr(run, setting) for run in runs}) > 1:
            raise Problem(f"These runs differ in their {setting}, so they have no median.")
    return replace(
        first,
        longest=min(run.longest for run in runs),
        rates=list(map(_median_rate, _counting([run.rates for run in runs]))),
        figures=list(map(_median_figure, _counting([run.figures for run in runs]))),
    )


def _counting(runs: Sequence[Sequence[Row]]) -> list[list[Row]]:
    """By name. A row that counts in no run keeps its faults."""
    by_name = defaultdict(list)
    for rows in sorted(runs, key=len, reverse=True):  # The fullest run sets the order.
        for row in rows:
            by_name[row.name].append(row)
    return [[row for row in rows if not row.faults] or rows for rows in by_name.values()]


def _median_rate(rows: list[Rate]) -> Rate:
    columns = ("rate", "ratio", "p50", "p99", "bytes")
    return replace(
        rows[0],
        **{column: median(getattr(row, column) for row in rows) for column in columns},
        cpu={kind: median(row.cpu[kind] for row in rows) for kind in rows[0].cpu},
        runs=len(rows),
    )


def _median_figure(rows: list[Figure]) -> Figure:
    """Of an even number, a missed target in the middle two wins."""
    ordered = sorted(rows, key=lambda row: row.value)
    middle = ordered[(len(rows) - 1) // 2 : len(rows) // 2 + 1]
    return replace(min(middle, key=lambda row: row.is_met), runs=len(rows))
