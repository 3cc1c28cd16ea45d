"""The small site's illustrations and icons, drawn as SVG and handed over as PNG."""

import math
from collections.abc import Callable
from random import Random

import pyvips

WIDTH, HEIGHT = 1200, 800
ICON_PIXELS = 256


def illustration(name: str) -> bytes:
    return _png(_DRAWINGS[name](Random(name)), WIDTH, HEIGHT, f"0 0 {WIDTH} {HEIGHT}")


def icon(colour: str, path: str) -> bytes:
    """A white line drawing. `path` is SVG path data, on a grid of 24 by 24."""
    shapes = (
        f'<rect x="-7" y="-7" width="38" height="38" fill="{colour}"/>'
        f'<path d="{path}" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round" '
        'stroke-linejoin="round"/>'
    )
    return _png(shapes, ICON_PIXELS, ICON_PIXELS, "-7 -7 38 38")


def _png(shapes: str, width: int, height: int, view: str) -> bytes:
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="{view}">{shapes}</svg>'
    return bytes(pyvips.Image.svgload_buffer(svg.encode()).flatten().pngsave_buffer(compression=1))


def _sky(*colours: str) -> str:
    stops = "".join(
        f'<stop offset="{n / (len(colours) - 1)}" stop-color="{c}"/>' for n, c in enumerate(colours)
    )
    return (
        f'<linearGradient id="sky" x2="0" y2="1">{stops}</linearGradient>'
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="url(#sky)"/>'
    )


def _disc(x: float, y: float, radius: float, colour: str, opacity: float = 1) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}" fill="{colour}" opacity="{opacity:.2f}"/>'


def _ridge(rng: Random, level: float, rise: float, colour: str, octaves: int = 6) -> str:
    waves = [(0.005 * 1.9**n, rise / 2.1**n, rng.uniform(0, math.tau)) for n in range(octaves)]
    points = " ".join(
        f"{x},{level + sum(size * math.sin(x * pace + phase) for pace, size, phase in waves):.1f}"
        for x in range(0, WIDTH + 1, 5)
    )
    return f'<polygon points="0,{HEIGHT} {points} {WIDTH},{HEIGHT}" fill="{colour}"/>'


def _hills(rng: Random) -> str:
    shapes = [_sky("#51509c", "#f09a8c", "#ffe0a3", "#ffe0a3")]
    shapes += [
        _disc(700, 340, radius, "#fff6d8", opacity) for radius, opacity in ((190, 0.14), (130, 0.2), (78, 1))
    ]
    for n, colour in enumerate(("#e09a96", "#b5748f", "#815584", "#503c6c", "#292448")):
        shapes.append(_ridge(rng, 410 + n * 76, 34 + n * 5, colour))
    return "".join(shapes)


def _saturn(rng: Random) -> str:
    def rings(sweep: int) -> str:
        return "".join(
            f'<path d="M-{r} 0A{r} {r} 0 0 {sweep} {r} 0" transform="scale(1 .3)" fill="none" '
            f'stroke="{colour}" stroke-width="{width}"/>'
            for r, width, colour in ((232, 40, "#6d6152"), (290, 76, "#e6d3a8"), (360, 42, "#b3a282"))
        )

    bands = ("#a98f63", "#cdb07a", "#e8cf9a", "#d6b57c", "#f3e0b2", "#dcbf88", "#b89a68", "#7d6a4c")
    stops = "".join(f'<stop offset="{n / 7}" stop-color="{colour}"/>' for n, colour in enumerate(bands))
    stars = "".join(
        _disc(
            rng.uniform(0, WIDTH), rng.uniform(0, HEIGHT), 0.8 + 2.2 * rng.random() ** 5, "#fff", rng.random()
        )
        for _ in range(420)
    )
    return (
        f'{_sky("#080b22", "#1c2150")}{stars}<linearGradient id="bands" x2="0" y2="1">{stops}</linearGradient>'
        f'<g transform="translate(600 400) rotate(-18)">{rings(1)}'
        f'<ellipse rx="172" ry="158" fill="url(#bands)"/>{rings(0)}</g>'
    )


def _meadow(rng: Random) -> str:
    shapes = [_sky("#8fd0ee", "#eef8e8", "#eef8e8"), _disc(880, 140, 62, "#fff3b8")]
    shapes += [_ridge(rng, 300 + n * 70, 26, c, 2) for n, c in enumerate(("#a9d3a0", "#7dba72", "#4e9a55"))]
    for nearness in sorted(rng.random() ** 1.6 for _ in range(260)):
        x, y, size = rng.uniform(0, WIDTH), 420 + 350 * nearness, 3 + 14 * nearness
        petal = rng.choice(("#ffffff", "#ffffff", "#ee5a4f", "#ffd34d", "#9d82e6", "#f7a1c4"))
        shapes.append(
            f'<path d="M{x:.1f} {y:.1f}q{size * rng.uniform(-1, 1):.1f} {size * 4:.1f} 0 {size * 8:.1f}" '
            f'fill="none" stroke="#2c6e3c" stroke-width="{size / 4:.1f}"/>'
        )
        for angle in (n * math.tau / 6 + x for n in range(6)):
            shapes.append(_disc(x + size * math.cos(angle), y + size * math.sin(angle), size * 0.62, petal))
        shapes.append(_disc(x, y, size * 0.55, "#e79a1e"))
    return "".join(shapes)


def _tiles(rng: Random) -> str:
    shapes, radius = [_sky("#1f6f9c", "#17527c")], 82
    corners = " ".join(
        f"{radius * math.sin(n * math.tau / 6):.1f},{radius * math.cos(n * math.tau / 6):.1f}"
        for n in range(6)
    )
    for row in range(-2, 3):
        for place in range(7 - abs(row)):
            x, y = 600 + (place - (6 - abs(row)) / 2) * radius * math.sqrt(3), 400 + row * radius * 1.5
            land = rng.choice(("#e9c46a", "#6aa85b", "#2f7d55", "#d9774a", "#a7b1b8"))
            shapes.append(
                f'<polygon points="{corners}" transform="translate({x:.1f} {y})" fill="{land}" '
                'stroke="#f7ecd2" stroke-width="9"/>'
            )
            if rng.random() < 0.35:
                piece = rng.choice(("#c62f3b", "#ffffff", "#3b3fa8"))
                shapes += [_disc(x + 3, y + 5, 25, "#000", 0.25), _disc(x, y, 25, piece)]
    return "".join(shapes)


_DRAWINGS: dict[str, Callable[[Random], str]] = {
    "hills": _hills,
    "saturn": _saturn,
    "meadow": _meadow,
    "tiles": _tiles,
}
