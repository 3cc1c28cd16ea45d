"""Each row's rate against its target, as an SVG that follows the reader's light or dark setting."""

import math
from html import escape

from bench import table
from bench.results import Run

WIDTH, LABELS, FIGURES, TOP, ROW, BOTTOM = 860, 290, 150, 92, 24, 36
# It has a background of its own, so it stays readable on a page whose theme is not the system's.
_STYLE = """
svg { --back: #fff; --text: #1f2328; --quiet: #59636e; --grid: #d8dee4; --met: #1f6fc5; --missed: #c4570a }
@media (prefers-color-scheme: dark) {
  svg { --back: #0d1117; --text: #e6edf3; --quiet: #9198a1; --grid: #30363d; --met: #58a6ff; --missed: #f0883e }
}
text { font: 13px system-ui, sans-serif; fill: var(--text) }
.back { fill: var(--back) } .title { font-size: 17px; font-weight: 600 } .quiet { fill: var(--quiet) }
.end { text-anchor: end } .middle { text-anchor: middle } .met { fill: var(--met) } .missed { fill: var(--missed) }
.grid { stroke: var(--grid) } .target { stroke: var(--text); stroke-width: 1.5; stroke-dasharray: 4 3 }
"""


def draw(run: Run) -> str:
    """Rows that have no target, or do not count, are left out."""
    shares = [
        (row, row.ratio / target)
        for row in run.rates
        if (target := table.target_of(row, run)) and not row.faults
    ]
    most = max(2, math.ceil(max((share for _, share in shares), default=0)))
    unit, bottom = (WIDTH - LABELS - FIGURES) / most, TOP + ROW * len(shares)
    floor = next((row.rate for row in run.rates if row.name == "floor"), 0)
    title = f"Each workload's rate against its target, on {run.cores} cores"
    note = f"A target is a set share of the floor, which is a bare handler's {floor:,.0f} answers a second."
    shapes = [
        f"<title>{escape(title)}</title><style>{_STYLE}</style>",
        '<rect class="back" width="100%" height="100%" rx="8"/>',
        _text(20, 32, title, "title"),
        _text(20, 54, note, "quiet"),
        _text(LABELS + unit, TOP - 12, "Target", "middle"),
        _text(WIDTH - 20, TOP - 12, "A second", "end quiet"),
    ]
    for times in range(0, most + 1, math.ceil(most / 8)):
        x = LABELS + times * unit
        shapes += [_rule(x, bottom, "grid"), _text(x, bottom + 20, f"{times}×", "middle quiet")]
    for number, (row, share) in enumerate(shares):
        y, kind = TOP + number * ROW, "missed" if table.misses_of(row, run) else "met"
        shown = f"{math.floor(share * 100) / 100:.2f}×" + (
            ", slow answers" * (kind == "missed" and share >= 1)
        )
        shapes += [
            _text(LABELS - 10, y + 16, row.title, "end"),
            f'<rect class="{kind}" x="{LABELS}" y="{y + 4}" width="{share * unit:.1f}" height="16" rx="2"/>',
            _text(LABELS + max(share, 1) * unit + 8, y + 16, shown, kind),
            _text(WIDTH - 20, y + 16, f"{row.rate:,.0f}", "end"),
        ]
    shapes.append(_rule(LABELS + unit, bottom, "target"))
    size = f'width="{WIDTH}" height="{bottom + BOTTOM}" viewBox="0 0 {WIDTH} {bottom + BOTTOM}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size}>', *shapes, "</svg>\n"])


def _text(x: float, y: float, text: str, classes: str) -> str:
    return f'<text class="{classes}" x="{x:.1f}" y="{y}">{escape(text)}</text>'


def _rule(x: float, bottom: float, kind: str) -> str:
    return f'<path class="{kind}" d="M{x:.1f} {TOP - 4}V{bottom + 2}"/>'
