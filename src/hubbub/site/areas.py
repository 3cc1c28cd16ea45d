"""Settings, admin and moderation pages are tabs. Each module declares its own, in a list called TABS."""

from collections.abc import Iterable
from typing import Literal, NamedTuple
from urllib.parse import unquote

from msgspec import Struct

_TITLES = {"settings": "Settings", "admin": "Site admin", "mod": "Moderate"}


class Link(Struct, frozen=True):
    label: str
    href: str
    current: bool = False


class Tab(NamedTuple):
    area: Literal["settings", "admin", "mod"]
    label: str
    path: str  # Under /mod/, `{name}` stands for the community.
    order: int = 50


class Area(Struct):
    title: str
    tabs: list[Link]
    community: str


_declared: list[Tab] = []


def declare(tabs: Iterable[Tab]) -> None:
    _declared[:] = sorted(set(tabs), key=lambda tab: (tab.order, tab.label))


def area_at(path: str) -> Area:
    """The current tab is the one with the longest address that `path` lies under."""
    area, _, rest = path.strip("/").partition("/")
    name = unquote(rest.partition("/")[0]) if area == "mod" else ""
    hrefs = {
        tab.path.replace("{name}", name): tab.label
        for tab in _declared
        if tab.area == area and bool(name) == ("{name}" in tab.path)
    }
    above = [href for href in hrefs if f"{path}/".startswith(href.rstrip("/") + "/")]
    current = max(above, key=len, default=None)
    return Area(_TITLES.get(area, ""), [Link(label, to, to == current) for to, label in hrefs.items()], name)
