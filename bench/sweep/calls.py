"""Turns a case into a request that should succeed and have something to do."""

import html
import json
import re
from urllib.parse import quote

from bench.client import send
from bench.sweep import wire
from bench.sweep.blanks import PICTURE, Blanks
from bench.sweep.cases import LINES, Case
from bench.sweep.process import Refused
from bench.sweep.scene import Scene
from bench.sweep.wire import Message
from hubbub.core.errors import Problem
from tests.visibility.table import BLANK, Route

DEEP_PAGE = 40
AUTOMOD = {"yaml": "title: [watches]\naction: filter"}

_NEXT_LINK = re.compile(r'rel="?next"? href="?([^" >]+)')
_UNDOING = [("/join", "/leave")]
_UNDOING += [
    (f"/{verb}", f"/un{verb}") for verb in ("hide", "save", "mute", "block", "follow", "marknsfw", "spoiler")
]


def message_for(scene: Scene, case: Case) -> Message:
    route, blanks = case.route, Blanks(scene, case)
    try:
        if "automod" in route.notes:
            scene.api(blanks.caller, "PUT", f"/v1/mod/communities/{blanks.community}/automod", AUTOMOD)
        message = _filled(route, blanks)
        if "spends" not in route.notes and (opposite := _opposite(route)) and opposite.blanks <= route.blanks:
            # Its answer does not matter. Without it, there might be nothing to undo, or nothing left to do.
            send(scene.site.port, _filled(opposite, blanks))
        return _deep(scene, message) if "deep" in route.notes else message
    except (RuntimeError, OSError, LookupError, Problem) as error:
        raise Refused(f"it could not be prepared: {error!r}") from None


def _filled(route: Route, blanks: Blanks) -> Message:
    is_json = route.address.startswith("/v1/") or route.body.startswith("{")

    def fill(blank: re.Match[str]) -> str:
        if blank[1].startswith("="):
            return blank[1][1:]
        if not hasattr(Blanks, blank[1]):
            raise Refused(f"the sweep cannot fill {blank[0]}. Add it to bench/sweep/blanks.py")
        value = str(getattr(blanks, blank[1]))
        if blank[1].endswith("_text"):
            return json.dumps(value)[1:-1] if is_json else quote(value)
        return value

    address, body = BLANK.sub(fill, route.address), BLANK.sub(fill, route.body)
    is_reddit = "reddit" in route.notes
    if is_reddit:  # Or a visitor would get the page of that address.
        path, mark, query = address.partition("?")
        address = f"{path}.json{mark}{query}"
    bearer = is_reddit or route.is_api
    headers = blanks.app_login if route.who == "app" else wire.login(blanks.caller.token, bearer=bearer)
    if route.method == "GET":
        return Message("GET", address, headers)
    file = PICTURE if "picture" in route.notes else None
    if "upload" in route.notes:
        kind, content = wire.MULTIPART, wire.multipart(body, file)
    else:
        kind = wire.JSON if is_json else wire.FORM
        content = file or body.encode() or None
    return Message(route.method, address, headers | {"Content-Type": kind}, content)


def _opposite(route: Route) -> Route | None:
    wanted = {({"PUT": "DELETE", "DELETE": "PUT"}.get(route.method), route.address)}
    for pair in _UNDOING:
        for this, that in (pair, pair[::-1]):
            if route.address.endswith(this):
                wanted.add(("POST", route.address.removesuffix(this) + that))
    return next((line for line in LINES if line[:2] in wanted and _is_like(line, route)), None)


def _is_like(line: Route, route: Route) -> bool:
    return "last" not in line.notes and ("reddit" in line.notes) == ("reddit" in route.notes)


def _deep(scene: Scene, first: Message) -> Message:
    message = first
    for _ in range(DEEP_PAGE - 1):
        answer = send(scene.site.port, message)
        if answer.body.startswith(b"{"):
            page = answer.json()
            after = page.get("data", page)["after"]
            path = after and f"{first.path}{'&' if '?' in first.path else '?'}after={quote(after)}"
        else:
            link = _NEXT_LINK.search(answer.body.decode())
            path = link and html.unescape(link[1])
            path = first.path + path if path and path.startswith("?") else path
        if not path:
            break
        message = first._replace(path=path)
    if message is first:
        raise Refused("it has no second page")
    return message
