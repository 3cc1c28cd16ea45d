"""What the sweep found, and its tables."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from bench import table
from bench.sweep.process import Cost

COLD_MS, WARM_MS = 300, 100
COLUMNS = ("Cold ms", "Cold CPU ms", "Warm ms", "Warm CPU ms", "Result")

Clock = Literal["time", "cpu"]


class Finding(Struct):
    size: str
    what: str
    is_command: bool = False
    cold: Cost | None = None
    warm: Cost | None = None
    exemption: str | None = None
    fault: str | None = None

    def share_of_limit(self, by: Clock) -> float:
        costs = ((self.cold, COLD_MS), (self.warm, WARM_MS))
        return max((cost[by == "cpu"] / limit for cost, limit in costs if cost), default=0)

    @property
    def has_limits(self) -> bool:
        return not (self.is_command or self.exemption or self.fault)

    def is_over(self, by: Clock) -> bool:
        return self.has_limits and self.share_of_limit(by) > 1


def report(findings: Sequence[Finding], size: str, by: Clock, slowest: int) -> str:
    routes = [found for found in findings if not found.is_command]
    routes.sort(key=lambda found: found.share_of_limit(by), reverse=True)
    limited = [found for found in routes if found.has_limits]
    over, faulty = sum(found.is_over(by) for found in routes), [found for found in findings if found.fault]
    shown = limited[: max(slowest, over)] + [found for found in routes if found.exemption][: slowest // 5]
    parts = [
        f"The {size} site: {len(routes):,} ways to call a route, of which {over} took over {COLD_MS} ms cold "
        f"or {WARM_MS} ms warm. Failures: {len(faulty)}.",
        _table("Slowest routes", shown, by),
        _table("Commands", [found for found in findings if found.is_command and not found.fault], by),
        "\n".join(f"- **Failed**: `{found.what}`: {found.fault}" for found in faulty),
    ]
    return "\n\n".join(filter(None, parts))


def _table(title: str, findings: Sequence[Finding], by: Clock) -> str:
    lines = []
    for found in findings:
        figures = [f"{ms:,.0f}" if cost else "" for cost in (found.cold, found.warm) for ms in cost or (0, 0)]
        result = "**over**" if found.is_over(by) else found.exemption or ""
        lines.append(table.line([f"`{found.what}`", *figures, result]))
    return "\n".join([table.heading([title, *COLUMNS]), *lines]) if lines else ""
