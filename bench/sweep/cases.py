"""Every route, and the ways in which each is called."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from litestar import Litestar

from hubbub.runtime.webapp import REDDIT_API
from tests.visibility.table import REDDIT_ROUTES, ROUTES, Route, shape_of

NOTES = {
    "also": "It adds to the route's other lines.",
    "spends": "It spoils its caller or its subject, so it gets ones that nothing else uses.",
    "typical": "It is not called on the awkward inputs, which are at a limit or would be spoilt.",
    "heavy": "It is called only on the awkward inputs.",
    "big": "It is called only on the two largest threads.",
    "alone": "It needs a site with no admin.",
    "deep": "Its page 40 is timed, or its last if it has fewer.",
    "last": "It runs once, on the awkward inputs, after everything else.",
    "picture": "Its body is a picture.",
    "sends-file": "It takes up an upload.",
    "missing": "It has no other answer than 404.",
    "thread": "It reads a thread.",
    "upload": "Its form is sent as multipart.",
    "reddit": "It is a call of Reddit's API, many of whose addresses are also pages.",
}
# typical: a random member and a random subject. heavy: the awkward account, and the largest subjects.
# visitor: the largest subjects, logged out. million: a random member, and the thread of a million comments.
View = Literal["typical", "heavy", "visitor", "million"]

_SPOILS = re.compile(
    r"remove|delet|/del |purge|logout|revoke|/lock|locked|\{password\}|DELETE /v1/(things|sessions)"
)
_SUBJECTS = {"community", "communities", "post", "comment", "thing", "author", "word", "domain"}
_ITEMS = {"post", "comment", "thing"}
# The visibility table's own words and sites, in place of which the sweep takes some that this site has.
_ITS_OWN = {"q=everywhere": "q={word}", "{=example.org}": "{domain}"}


class Served(NamedTuple):
    is_reddit: bool
    method: str
    path: str


class Case(NamedTuple):
    route: Route
    view: View

    def __str__(self) -> str:
        body = f" {self.route.body}" if len(_BODIES[str(self.route)]) > 1 else ""
        marks = {"deep": "page 40", "last": "once"}
        how = ", ".join([self.view, *(mark for note, mark in marks.items() if note in self.route.notes)])
        return f"{str(self.route).replace('{=', '{')}{body.rstrip()} ({how})"

    @property
    def spends(self) -> bool:
        return _spends(self.route) and "last" not in self.route.notes

    @property
    def exemption(self) -> str | None:
        """Why the limits do not hold for it."""
        route = self.route
        if "password" in route.blanks:
            return "password hashing"
        if route.notes & {"picture", "sends-file"}:
            return "an upload"
        return "an export" if "export" in route.notes else None

    @property
    def has_cold_run(self) -> bool:
        """The first read of a million comments has to load them all."""
        return not (self.view == "million" and self.route.notes & {"thread", "replies"})


def _spends(route: Route) -> bool:
    return "spends" in route.notes or (
        route.method != "GET" and bool(_SPOILS.search(f"{route} {route.body}"))
    )


def _shape(route: Route) -> tuple[bool, str, str]:
    return "reddit" in route.notes, *shape_of(route.method, route.address)


def _own_lines() -> list[Route]:
    routes = []
    for line in Path(__file__).with_name("routes.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            method, address, who, notes, body = [*line.split(maxsplit=4), "", ""][:5]
            route = Route(method, address, who, frozenset(notes.split(",")) - {"-", ""}, body)
            assert route.notes <= NOTES.keys(), f"{route} has an unknown note"
            routes.append(route)
    return routes


def _lines() -> list[Route]:
    own = _own_lines()
    replaced = {_shape(route) for route in own if "also" not in route.notes}
    kept = [route for route in ROUTES + REDDIT_ROUTES if _shape(route) not in replaced]
    for theirs, ours in _ITS_OWN.items():
        kept = [route._replace(address=route.address.replace(theirs, ours)) for route in kept]
    return kept + own


LINES = _lines()
_BODIES = {str(route): {other.body for other in LINES if str(other) == str(route)} for route in LINES}


def served_by(app: Litestar) -> list[Served]:
    routes = [
        Served(False, method, route.path) for route in app.routes for method in route.methods - {"OPTIONS"}
    ]
    return routes + [Served(True, call.method, call.path) for call in REDDIT_API.calls]


def unknown_among(served: Iterable[Served]) -> list[str]:
    """The routes that have no line, or only one that leads nowhere."""
    known = {_shape(route) for route in LINES if "dead" not in route.notes}
    return sorted(
        f"{method} {path}"
        for is_reddit, method, path in served
        if (is_reddit, *shape_of(method, path)) not in known
    )


def cases(*, awkward: bool) -> list[Case]:
    lines = [route for route in LINES if "dead" not in route.notes]
    return [Case(route, view) for route in lines for view in _views(route) if awkward or view == "typical"]


def _views(route: Route) -> list[View]:
    if "last" in route.notes:
        return ["million" if "post" in route.blanks else "heavy"]
    if "big" in route.notes:
        return ["heavy", "million"]
    if "heavy" in route.notes:
        return ["heavy"]
    if _spends(route) or "typical" in route.notes:
        return ["typical"]
    has_subject, is_read = bool(route.blanks & _SUBJECTS), route.method == "GET"
    views: list[View] = [] if "deep" in route.notes else ["typical"]
    if has_subject or route.who != "admin":
        views.append("heavy")
    if is_read and route.who == "anyone" and not route.notes & {"public", "deep"}:
        views.append("visitor")
    if route.blanks & _ITEMS:
        views.append("million")
    return views
