"""How read-only mode meets requests."""

from collections.abc import Callable
from http import HTTPStatus

from litestar.types import ASGIApp, HTTPScope, Message, Receive, Scope, Send

from hubbub.core.errors import Unavailable
from hubbub.features.backup.read_only import WriteGate

SWITCH_PATH = "/admin/backups/read-only"
# Reddit's clients read by POST here.
_UNGATED = (SWITCH_PATH, "/api/morechildren", "/api/morechildren/")
_READING_METHODS = ("GET", "HEAD", "OPTIONS")


def may_write(request: HTTPScope) -> bool:
    return request["method"] not in _READING_METHODS and request["path"] not in _UNGATED


def acknowledging(
    gate: WriteGate,
    timeline: int,
    request: Scope,
    receive: Receive,
    send: Send,
    on_error: Callable[[Scope, Exception], ASGIApp],
) -> Send:
    """`send`, except that a success turns into a 503 if the site has become read-only, or no standby confirms."""
    refused = False

    async def send_unless_refused(message: Message) -> None:
        nonlocal refused
        if message["type"] == "http.response.start" and message["status"] < HTTPStatus.BAD_REQUEST:
            try:
                await gate.before_acknowledging(timeline)
            except Unavailable as refusal:
                refused = True
                await on_error(request, refusal)(request, receive, send)
        if not refused:
            await send(message)

    return send_unless_refused
