"""Holds every route to read-only mode, including those yet to be written."""

from collections.abc import Awaitable, Callable
from http import HTTPStatus

from litestar.types import ASGIApp, Message, Receive, Scope, Send

from hubbub.core.errors import Unavailable
from hubbub.features.backup.read_only import WriteGate
from hubbub.infra.stores import Stores

SWITCH_PATH = "/admin/backups/read-only"
_READING_METHODS = ("GET", "HEAD", "OPTIONS")


def gated(
    app: ASGIApp, stores: Stores, request: Scope, on_error: Callable[[Scope, Exception], ASGIApp]
) -> ASGIApp:
    """`app`, except that on a read-only site a request that may write is answered with a 503."""
    if request.get("method") in _READING_METHODS or request["path"] == SWITCH_PATH:
        return app
    gate = stores.part(WriteGate)

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        refused = False

        async def ask(check: Callable[[], Awaitable[None]]) -> None:
            nonlocal refused
            try:
                await check()
            except Unavailable as refusal:
                refused = True
                await on_error(scope, refusal)(scope, receive, send)

        async def send_unless_refused(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] < HTTPStatus.BAD_REQUEST:
                await ask(gate.before_acknowledging)
            if not refused:
                await send(message)

        await ask(gate.before_writing)
        if not refused:
            await app(scope, receive, send_unless_refused)

    return respond
