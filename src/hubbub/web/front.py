"""The first stop of every request. An address that the page cache knows is answered without routing."""

from collections.abc import Callable
from typing import Any, cast

from litestar import Litestar
from litestar.types import HTTPScope, Receive, Scope, Send

from hubbub.core.errors import Problem
from hubbub.web.page_cache import PageCache, key_of
from hubbub.web.replies import Reply

OnError = Callable[[Scope, Exception], Reply[Any]]


class Front:
    def __init__(self, app: Litestar, on_error: OnError) -> None:
        self.app = app
        self._on_error = on_error
        self._pages: PageCache | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if "method" not in scope:  # The lifespan.
            await self.app(scope, receive, send)
            return
        request = cast("HTTPScope", scope)
        if request["method"] == "HEAD":
            request["method"] = "GET"  # The server leaves the body out.
        if request["method"] == "GET":
            if self._pages is None:
                self._pages = self.app.state.stores.part(PageCache)
            headers = dict(scope["headers"])
            if address := self._pages.addresses.get(key_of(scope, headers)):
                try:
                    reply = await self._pages.answer(address, headers)
                except Exception as error:
                    reply = self._on_error(scope, error)
                await reply(scope, receive, send)
                return
        if "\0" in scope["path"] or b"%00" in scope["query_string"]:
            await self._on_error(scope, Problem("The address holds a NUL character."))(scope, receive, send)
            return
        await self.app(scope, receive, send)
