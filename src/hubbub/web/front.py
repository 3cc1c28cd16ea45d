"""The first stop of every request. An address that the page cache knows is answered without routing."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, cast

from litestar import Litestar
from litestar.types import ASGIApp, HTTPScope, Receive, Scope, Send

from hubbub.core.errors import Problem
from hubbub.features.access.limits import ADDRESS_READS, ADDRESS_WRITES
from hubbub.infra.rate_limits import RateLimiter
from hubbub.infra.stores import Stores
from hubbub.web.addresses import origin_of
from hubbub.web.page_cache import PageCache, key_of
from hubbub.web.replies import Reply

OnError = Callable[[Scope, Exception], Reply[Any]]


class Front:
    def __init__(self, app: Litestar, on_error: OnError) -> None:
        self.app = app
        self._on_error = on_error

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        respond: ASGIApp = self.app
        if "method" in scope:  # Else it is the lifespan.
            request = cast("HTTPScope", scope)
            try:
                if request["method"] == "HEAD":
                    request["method"] = "GET"  # The server leaves the body out.
                if self._stores.settings.rate_limits:
                    self._limit(request)
                if request["method"] == "GET":
                    headers = dict(scope["headers"])
                    if address := self._pages.addresses.get(key_of(scope, headers)):
                        respond = await self._pages.answer(address, headers)
                if respond is self.app and ("\0" in scope["path"] or b"%00" in scope["query_string"]):
                    raise Problem("The address holds a NUL character.")
            except Exception as error:
                respond = self._on_error(scope, error)
        await respond(scope, receive, send)

    def _limit(self, request: HTTPScope) -> None:
        address = origin_of(request, self._stores.settings.trusted_proxies).address
        self._stores.part(RateLimiter).spend(
            ADDRESS_READS if request["method"] == "GET" else ADDRESS_WRITES, address
        )

    @cached_property
    def _stores(self) -> Stores:
        stores: Stores = self.app.state["stores"]
        return stores

    @cached_property
    def _pages(self) -> PageCache:
        return self._stores.part(PageCache)
