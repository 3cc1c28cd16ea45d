"""The busiest writes skip Litestar's routing and parsing, which would cost more than the write itself.

Such a route is still an ordinary one. Its shortcut takes the well-formed requests to the same handler, and
leaves the rest to Litestar, so that each refusal is worded in one place.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, NamedTuple

from litestar import Litestar
from litestar.types import HTTPScope, Receive

from hubbub.web.bodies import read_body
from hubbub.web.replies import Reply
from hubbub.web.requests import HubbubRequest

LARGEST_BODY = 16_000


class Shortcut(NamedTuple):
    """A module lists them in `SHORTCUTS`. No guard of the route's router is asked."""

    method: str
    route: str  # With one {parameter} at most.
    request_class: type[HubbubRequest]
    # Takes the request, the parameter and the body. It returns None, having done nothing, to leave it to Litestar.
    answer: Callable[[Any, str, bytes], Awaitable[Reply[Any]] | None]


class Shortcuts:
    def __init__(self, app: Litestar, shortcuts: Iterable[Shortcut]) -> None:
        self._app = app
        self._by_method: defaultdict[str, list[tuple[str, str, Shortcut]]] = defaultdict(list)
        for shortcut in shortcuts:
            before, _, rest = shortcut.route.partition("{")
            self._by_method[shortcut.method].append((before, rest.partition("}")[2], shortcut))

    async def take(self, scope: HTTPScope, receive: Receive) -> tuple[Reply[Any] | None, Receive]:
        """The handler's reply, if a shortcut took the request. If not, `receive` gives the body from its start."""
        path = scope["path"]
        for before, after, shortcut in self._by_method.get(scope["method"], ()):
            if path.startswith(before) and path.endswith(after):
                parameter = path[len(before) : len(path) - len(after)]
                if "/" not in parameter and bool(parameter) == (before != shortcut.route):
                    break
        else:
            return None, receive
        scope["litestar_app"], scope["path_template"] = self._app, shortcut.route
        body, more = await read_body(scope, receive, LARGEST_BODY)
        if len(body) <= LARGEST_BODY and (
            answer := shortcut.answer(shortcut.request_class(scope), parameter, body)
        ):
            return await answer, receive
        return None, _again(body, more, receive)


def _again(body: bytes, more: bool, receive: Receive) -> Receive:
    unread = [{"type": "http.request", "body": body, "more_body": more}]

    async def receive_again() -> Any:
        return unread.pop() if unread else await receive()

    return receive_again
