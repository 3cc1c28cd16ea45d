"""The results, as Markdown."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bench.measure import Measured
from bench.usage import KINDS
from bench.workloads import Workload

RATES = ("Workload", "Rate/s", "× floor", "Target", "p50 ms", "p99 ms", "Bytes", "CPU µs", "Result")
FIGURES = ("Also", "Measured", "Target", "Result")
CPU_NOTE = f"CPU µs is processor time per request: {' / '.join(KINDS)}."


class Figure(NamedTuple):
    title: str
    measured: str
    target: str
    is_met: bool
    faults: Sequence[str] = ()


def line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def heading(columns: Sequence[str]) -> str:
    return f"{line(columns)}\n|---|{'--:|' * (len(columns) - 2)}---|"


def rate_line(workload: Workload, measured: Measured | None, floor_rate: float) -> str:
    target = f"{workload.target:.2f}" if workload.target else ""
    if measured is None:
        return line([workload.title, "", "", target, "", "", "", "", "absent"])
    outcome, answered = measured.outcome, max(measured.outcome.answered, 1)
    ratio = outcome.rate / floor_rate
    misses = []
    if workload.target:
        if ratio < workload.target:
            misses.append(f"{ratio / workload.target:.0%} of target")
        for name, took, limit in (("p50", outcome.p50, workload.p50), ("p99", outcome.p99, workload.p99)):
            if limit and took >= limit:
                misses.append(f"{name} over {limit} ms")
    return line(
        [
            workload.title,
            f"{outcome.rate:,.0f}",
            f"{ratio:.3f}",
            target,
            f"{outcome.p50:.1f}",
            f"{outcome.p99:.1f}",
            f"{outcome.bytes / answered:,.0f}",
            " / ".join(f"{measured.cpu[kind] / answered * 1e6:.0f}" for kind in KINDS),
            _result(measured.faults, ", ".join(misses) or ("met" if target else "")),
        ]
    )


def figure_line(figure: Figure) -> str:
    return line([*figure[:3], _result(figure.faults, "met" if figure.is_met else "missed")])


def _result(faults: Sequence[str], otherwise: str) -> str:
    return f"**does not count**: {'; '.join(faults)}" if faults else otherwise
