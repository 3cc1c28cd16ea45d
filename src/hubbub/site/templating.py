"""The template engine. Every value is escaped unless it is marked safe."""

import secrets
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from minijinja import Environment, load_from_path, safe

from hubbub.core.ids import format_id
from hubbub.features.media.models import media_path
from hubbub.site import assets, formats
from hubbub.site.areas import area_at
from hubbub.web.pages import Part

Slots = Mapping[str, Sequence[Part]]
# Rendered HTML, cut at each `slot(name)`, with the names in between.
Layout = Sequence[bytes | str]

# Never sent to anyone, so no text that a user writes can hold it.
_SLOT = secrets.token_hex(12)


def slot(name: str) -> str:
    """Stands in rendered HTML for parts that are put there later."""
    return f"{_SLOT}{name}{_SLOT}"


_engine = partial(
    Environment,
    loader=load_from_path(Path(__file__).with_name("templates")),
    auto_escape_callback=lambda name: "html",
    trim_blocks=True,
    lstrip_blocks=True,
    debug=False,
    filters={
        "short": formats.short,
        "counted": formats.counted,
        "time": lambda moment: safe(formats.time_tag(moment)),
        "prose": lambda html: safe(formats.prose(html)),
        "day": formats.day,
        "hue": formats.hue,
    },
    globals={
        "slot": lambda name: safe(slot(name)),
        "area_at": area_at,
        "media_path": media_path,
        "format_id": format_id,
        "assets": {"styles": assets.STYLES.path, "script": assets.SCRIPT.path, "icon": assets.ICON.path},
    },
)

# None must show as nothing, but the hook for that costs a third of a rendering. So it is tried second.
_QUICK = _engine()
_NONE = _QUICK.render_str("{{ none }}")
_CAREFUL = _engine(finalizer=lambda value: "" if value is None else NotImplemented)


def render(template: str, /, **context: object) -> str:
    html = _QUICK.render_template(template, **context)
    if _NONE in html:
        html = _CAREFUL.render_template(template, **context)
    # The engine escapes slashes too, which HTML does not need and which would swell every address.
    return html.replace("&#x2f;", "/")


def layout_of(html: str) -> Layout:
    return [
        piece if index % 2 else piece.encode(errors="replace")
        for index, piece in enumerate(html.split(_SLOT))
    ]


def filled(layout: Layout, slots: Slots) -> list[Part]:
    parts: list[Part] = []
    for piece in layout:
        if isinstance(piece, str):
            parts += slots[piece]
        else:
            parts.append(piece)
    return parts
