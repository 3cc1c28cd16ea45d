"""Bar charts as SVG paths. A bar is one unit wide, and the template stretches the drawing to fit."""

import math
from collections.abc import Sequence

from msgspec import Struct

HEIGHT = 100
# So that one failure among a million requests still shows.
LEAST_HEIGHT = 1.5


class Chart(Struct):
    title: str
    unit: str
    steps: int
    top: str
    peak: str
    bars: str
    bad_bars: str


def chart(title: str, unit: str, values: Sequence[float], bad: Sequence[float] = ()) -> Chart:
    """The `bad` part of each value is drawn over it, in another colour."""
    peak = max(values)
    top = _round_up(peak)
    return Chart(title, unit, len(values), figure(top), figure(peak), _bars(values, top), _bars(bad, top))


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def _round_up(value: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on."""
    power = 10.0 ** math.floor(math.log10(max(value, 1)))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= value)


def _bars(values: Sequence[float], top: float) -> str:
    return "".join(
        f"M{step}.5 {HEIGHT}v-{max(HEIGHT * value / top, LEAST_HEIGHT):.1f}"
        for step, value in enumerate(values)
        if value > 0
    )
