"""The first stop of every request. An address that the page cache knows is answered without routing."""

from collections.abc import Callable
from functools import cached_property
from time import perf_counter
from typing import Any, cast

from litestar import Litestar
from litestar.types import ASGIApp, HTTPScope, Receive, Scope, Send

from hubbub.core.errors import Problem
from hubbub.features.access.limits import ADDRESS_READS, ADDRESS_WRITES
from hubbub.infra.metrics import Tally
from hubbub.infra.rate_limits import RateLimiter
from hubbub.infra.stores import Stores
from hubbub.web.addresses import origin_of
from hubbub.web.page_cache import PageCache, key_of
from hubbub.web.replies import Reply
from hubbub.web.tracing import NO_ROUTE, RequestLog, Trace, route_of
from hubbub.web.write_gate import gated

OnError = Callable[[Scope, Exception], Reply[Any]]


class Front:
    def __init__(self, app: Litestar, on_error: OnError) -> None:
        self.app = app
        self._on_error = on_error

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if "method" not in scope:  # It is the lifespan.
            return await self.app(scope, receive, send)
        request, began = cast("HTTPScope", scope), perf_counter()
        reply, failure = None, None
        try:
            if request["method"] == "HEAD":
                request["method"] = "GET"  # The server leaves the body out.
            if self._stores.settings.rate_limits:
                self._limit(request)
            if request["method"] == "GET":
                headers = dict(scope["headers"])
                if address := self._pages.addresses.get(key_of(scope, headers)):
                    route = request["path_template"] = address.route
                    reply = await self._pages.answer(address, headers)
            if reply is None and ("\0" in scope["path"] or b"%00" in scope["query_string"]):
                raise Problem("The address holds a NUL character.")
        except Exception as error:
            failure = error
        if reply is None:
            return await self._traced(request, receive, send, began, failure)
        await reply(scope, receive, send)
        return self._tally.count("GET", route, reply.status, perf_counter() - began)

    async def _traced(
        self, request: HTTPScope, receive: Receive, send: Send, began: float, failure: Exception | None
    ) -> None:
        trace = Trace(request, send)
        try:
            respond: ASGIApp = self.app if failure is None else self._on_error(request, failure)
            await gated(respond, self._stores, request, self._on_error)(request, receive, trace.send)
        finally:
            route, seconds = route_of(request), perf_counter() - began
            # A client may make up any method, but only a real one finds a route.
            method = request["method"] if route != NO_ROUTE else "ANY"
            self._tally.count(method, route, trace.status, seconds)
            self._log.note(method, trace.status, began, seconds)
            trace.end()

    def _limit(self, request: HTTPScope) -> None:
        address = origin_of(self._stores, request).address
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

    @cached_property
    def _tally(self) -> Tally:
        return self._stores.part(Tally)

    @cached_property
    def _log(self) -> RequestLog:
        return RequestLog(self._stores.settings.log_level)
