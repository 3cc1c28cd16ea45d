"""Refuses requests while a web process has too many under way.

Granian bounds only those that Python has not begun. The rest wait for the stores, each holding memory.
"""

from http import HTTPStatus
from typing import Any

from litestar.types import Receive, Scope, Send

from hubbub.api.requests import problem_reply
from hubbub.core.errors import Unavailable
from hubbub.infra.metrics import Tally
from hubbub.web.failures import headers_for
from hubbub.web.front import Front
from hubbub.web.replies import PRIVATE, Reply
from hubbub.web.tracing import NO_ROUTE

# Enough to fill the batches that requests share.
MOST_UNDER_WAY = 512
# A download lasts as long as its client likes, and an overloaded process is still alive and worth watching.
_UNCOUNTED = ("/media/", "/healthz", "/metrics")

_OVERLOADED = Unavailable("The site is overloaded. Try again in a moment.")
# Ready-made, so that refusing costs far less than serving.
_FOR_PROGRAMS = problem_reply(_OVERLOADED)
_FOR_PEOPLE: Reply[Any] = Reply(
    HTTPStatus.SERVICE_UNAVAILABLE,
    [(b"content-type", b"text/plain; charset=utf-8"), PRIVATE, *headers_for(_OVERLOADED)],
    str(_OVERLOADED).encode(),
)


class Shedding:
    def __init__(self, front: Front) -> None:
        self._front = front
        self._under_way = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        method = scope.get("method")
        if method is None or scope["path"].startswith(_UNCOUNTED):
            return await self._front(scope, receive, send)
        if self._under_way >= MOST_UNDER_WAY:
            self._front.app.state["stores"].part(Tally).count("ANY", NO_ROUTE, _FOR_PROGRAMS.status, 0.0)
            is_browser = b"text/html" in dict(scope["headers"]).get(b"accept", b"")
            return await (_FOR_PEOPLE if is_browser else _FOR_PROGRAMS)(scope, receive, send)
        self._under_way += 1
        try:
            return await self._front(scope, receive if method == "GET" else self._uncounted(receive), send)
        finally:
            self._under_way -= 1

    def _uncounted(self, receive: Receive) -> Receive:
        """A client that is slow to send its body must not keep others out."""

        async def receive_uncounted() -> Any:
            self._under_way -= 1
            try:
                return await receive()
            finally:
                self._under_way += 1

        return receive_uncounted
