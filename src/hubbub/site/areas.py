"""Settings, admin and moderation pages are tabs. Each module declares its own, in a list called TABS."""

from collections.abc import Iterable
from typing import Literal, NamedTuple
from urllib.parse import unquote

from msgspec import Struct

_TITLES = {"settings": "Settings", "admin": "Site admin", "mod": "Moderate"}
# Each heading stands over the tabs from its `order` on.
_HEADINGS = {
    "settings": {0: "You", 32: "Reading", 60: "Security", 70: "Your data"},
    "admin": {0: "Site", 20: "People and places", 40: "Safety", 70: "Upkeep"},
    "mod": {0: "Day to day", 40: "People", 50: "Community"},
}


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
    groups: list[tuple[str, list[Link]]]
    community: str
    section: str


_declared: list[Tab] = []


def declare(tabs: Iterable[Tab]) -> None:
    _declared[:] = sorted(set(tabs), key=lambda tab: (tab.order, tab.label))


def area_at(path: str) -> Area:
    """The current tab is the one with the longest address that `path` lies under."""
    area, _, rest = path.strip("/").partition("/")
    name = unquote(rest.partition("/")[0]) if area == "mod" else ""
    tabs = {
        tab.path.replace("{name}", name): tab
        for tab in _declared
        if tab.area == area and bool(name) == ("{name}" in tab.path)
    }
    above = [href for href in tabs if f"{path}/".startswith(href.rstrip("/") + "/")]
    current = max(above, key=len, default=None)
    groups: dict[str, list[Link]] = {}
    for href, tab in tabs.items():
        heading = [text for start, text in _HEADINGS[area].items() if start <= tab.order][-1]
        groups.setdefault(heading, []).append(Link(tab.label, href, href == current))
    return Area(_TITLES.get(area, ""), list(groups.items()), name, tabs[current].label if current else "")
