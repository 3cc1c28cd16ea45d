"""Refuses requests while a web process has too many under way.

Granian bounds only those that Python has not begun. The rest wait for the stores, each holding memory.
"""

from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from litestar.types import Receive, Scope

from hubbub.core.errors import Unavailable
from hubbub.web.failures import headers_for
from hubbub.web.replies import PRIVATE, Reply

# Enough to fill the batches that requests share.
MOST_UNDER_WAY = 512
# A download lasts as long as its client likes, and an overloaded process is still alive and worth watching.
UNCOUNTED = ("/media/", "/healthz", "/metrics")

_OVERLOADED = Unavailable("The site is overloaded. Try again in a moment.")


class Shedding:
    def __init__(self, problem_reply: Callable[[Exception], Reply[Any]]) -> None:
        self.under_way = 0
        # Ready-made, so that refusing costs far less than serving.
        self._for_programs = problem_reply(_OVERLOADED)
        self._for_people: Reply[Any] = Reply(
            HTTPStatus.SERVICE_UNAVAILABLE,
            [(b"content-type", b"text/plain; charset=utf-8"), PRIVATE, *headers_for(_OVERLOADED)],
            str(_OVERLOADED).encode(),
        )

    def refusal(self, scope: Scope) -> Reply[Any]:
        is_browser = b"text/html" in dict(scope["headers"]).get(b"accept", b"")
        return self._for_people if is_browser else self._for_programs

    def uncounted(self, receive: Receive) -> Receive:
        """A client that is slow to send its body must not keep others out."""

        async def receive_uncounted() -> Any:
            self.under_way -= 1
            try:
                return await receive()
            finally:
                self.under_way += 1

        return receive_uncounted
