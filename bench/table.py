"""The results, as Markdown."""

from collections.abc import Iterable, Sequence

from bench.results import Figure, Rate, Run
from bench.usage import KINDS

RATES = ("Workload", "Rate/s", "× floor", "Target", "p50 ms", "p99 ms", "Bytes", "CPU µs", "Result")
FIGURES = ("Also", "Measured", "Target", "Result")
GROWTH = ("Ten times the data", "Large/s", "Huge/s", "Change in × floor", "p99 ms", "CPU µs", "Result")
CPU_NOTE = f"CPU µs is processor time per request: {' / '.join(KINDS)}."
COMPRESSED = "-gzip"
TWIN_SHARE = 0.5
MOST_FALL = 0.2


def line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def heading(columns: Sequence[str]) -> str:
    return f"{line(columns)}\n|---|{'--:|' * (len(columns) - 2)}---|"


def target_of(row: Rate, run: Run) -> float | None:
    """Times the floor."""
    return next((twin.ratio * TWIN_SHARE for twin in run.rates if twin.name == row.twin), row.target)


def misses_of(row: Rate, run: Run) -> list[str]:
    target = target_of(row, run)
    slow = [
        f"{name} over {limit:.0f} ms" for name, limit in row.limits.items() if getattr(row, name) >= limit
    ]
    return [f"{int(100 * row.ratio / target)}% of target", *slow] if target and row.ratio < target else slow


def rate_cells(row: Rate, run: Run) -> list[str]:
    target = target_of(row, run)
    return [
        row.title,
        f"{row.rate:,.0f}",
        f"{row.ratio:.3f}",
        f"{target:.2f}" if target else "",
        f"{row.p50:.1f}",
        f"{row.p99:.1f}",
        f"{row.bytes:,.0f}",
        _cpu(row),
        _result(row, ", ".join(misses_of(row, run)) or ("met" if target else "")),
    ]


def rates(run: Run) -> str:
    """With each compressed row as a column of its plain one."""
    compressed = {row.name: row for row in run.rates if row.name.endswith(COMPRESSED)}
    lines = [heading([*RATES[:-1], "Compressed: rate/s, bytes", RATES[-1]])]
    for row in run.rates:
        if row.name not in compressed:
            *cells, result = rate_cells(row, run)
            other = compressed.get(row.name + COMPRESSED)
            shown = _result(other, f"{other.rate:,.0f}, {other.bytes:,.0f}") if other else ""
            lines.append(line([*cells, shown, result]))
    return "\n".join(lines)


def figures(run: Run) -> str:
    lines = [
        line([row.title, row.measured, row.target, _result(row, "met" if row.is_met else "missed")])
        for row in run.figures
    ]
    return "\n".join([heading(FIGURES), *lines])


def growth(large: Run, huge: Run) -> str:
    before = {row.name: row for row in large.rates if not row.faults}
    title = f"{GROWTH[0]}, {huge.readers:,} readers" if huge.readers else GROWTH[0]
    lines = [heading([title, *GROWTH[1:]])]
    for row in huge.rates:
        if row.name in before and row.name != "floor":
            was, change = before[row.name].rate, row.ratio / before[row.name].ratio - 1
            cells = [row.title, f"{was:,.0f}", f"{row.rate:,.0f}", f"{change:+.0%}", f"{row.p99:.1f}"]
            lines.append(line([*cells, _cpu(row), _result(row, "met" if change > -MOST_FALL else "missed")]))
    return "\n".join(lines)


def _cpu(row: Rate) -> str:
    return " / ".join(f"{row.cpu[kind]:.0f}" for kind in KINDS)


def _result(row: Rate | Figure, otherwise: str) -> str:
    return f"**does not count**: {'; '.join(row.faults)}" if row.faults else otherwise
