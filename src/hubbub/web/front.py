"""The first stop of every request. Cached addresses and shortcuts are answered here, without routing."""

from collections.abc import Callable, Iterable
from functools import cached_property
from time import perf_counter
from typing import Any, Protocol

from litestar import Litestar
from litestar.types import HTTPScope, Receive, Scope, Send

from hubbub.core.errors import Problem
from hubbub.features.access.limits import ADDRESS_READS, ADDRESS_WRITES
from hubbub.features.backup.read_only import WriteGate
from hubbub.infra.metrics import Tally
from hubbub.infra.rate_limits import RateLimiter
from hubbub.infra.stores import Stores
from hubbub.web import write_gate
from hubbub.web.addresses import origin_of
from hubbub.web.page_cache import PageCache, key_of
from hubbub.web.replies import Reply
from hubbub.web.shedding import MOST_UNDER_WAY, UNCOUNTED, Shedding
from hubbub.web.shortcuts import Shortcut, Shortcuts
from hubbub.web.tracing import NO_ROUTE, RequestLog, Trace, route_of

OnError = Callable[[Scope, Exception], Reply[Any]]


class Detour(Protocol):
    """An interface that routes its own requests, because it shares addresses with pages."""

    def takes(self, scope: Scope) -> bool: ...
    async def answer(self, stores: Stores, scope: HTTPScope, receive: Receive) -> Reply[Any]: ...


class Front:
    def __init__(
        self,
        app: Litestar,
        on_error: OnError,
        shedding: Shedding,
        shortcuts: Iterable[Shortcut],
        detour: Detour,
    ) -> None:
        self.app = app
        self._on_error = on_error
        self._shedding = shedding
        self._detour = detour
        self._shortcuts = Shortcuts(app, shortcuts)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if "method" not in scope:  # It is the lifespan.
            return await self.app(scope, receive, send)
        request: HTTPScope = scope  # type: ignore[assignment]
        began, shedding = perf_counter(), self._shedding
        counted = not request["path"].startswith(UNCOUNTED)
        if counted and shedding.under_way >= MOST_UNDER_WAY:
            refusal = shedding.refusal(scope)
            self._tally.count("ANY", NO_ROUTE, refusal.status, 0.0)
            return await refusal(scope, receive, send)
        shedding.under_way += counted
        try:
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
                elif counted:
                    receive = shedding.uncounted(receive)
                if reply is None and ("\0" in scope["path"] or b"%00" in scope["query_string"]):
                    raise Problem("The address holds a NUL character.")
            except Exception as error:
                failure = error
            if reply is None:
                return await self._traced(request, receive, send, began, failure)
            await reply(scope, receive, send)
            return self._tally.count("GET", route, reply.status, perf_counter() - began)
        finally:
            shedding.under_way -= counted

    async def _traced(
        self, request: HTTPScope, receive: Receive, send: Send, began: float, failure: Exception | None
    ) -> None:
        trace = Trace(request, send)
        try:
            if failure is not None:
                await self._on_error(request, failure)(request, receive, trace.send)
            elif write_gate.may_write(request):
                await self._write(request, receive, trace.send)
            elif self._detour.takes(request):
                try:
                    reply = await self._detour.answer(self._stores, request, receive)
                except Exception as error:
                    reply = self._on_error(request, error)
                await reply(request, receive, trace.send)
            else:
                await self.app(request, receive, trace.send)
        finally:
            route, seconds = route_of(request), perf_counter() - began
            # A client may make up any method, but only a real one finds a route.
            method = request["method"] if route != NO_ROUTE else "ANY"
            self._tally.count(method, route, trace.status, seconds)
            self._log.note(method, trace.status, began, seconds)
            trace.end()

    async def _write(self, request: HTTPScope, receive: Receive, send: Send) -> None:
        """Every route is held to read-only mode, including those yet to be written."""
        gate = self._gate
        try:
            timeline = await gate.before_writing()
            reply, receive = await self._shortcuts.take(request, receive)
            if reply is None and self._detour.takes(request):
                reply = await self._detour.answer(self._stores, request, receive)
            if reply is not None:
                await gate.before_acknowledging(timeline)
        except Exception as error:
            reply = self._on_error(request, error)
        if reply is not None:
            return await reply(request, receive, send)
        send = write_gate.acknowledging(gate, timeline, request, receive, send, self._on_error)
        return await self.app(request, receive, send)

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
    def _gate(self) -> WriteGate:
        return self._stores.part(WriteGate)

    @cached_property
    def _tally(self) -> Tally:
        return self._stores.part(Tally)

    @cached_property
    def _log(self) -> RequestLog:
        return RequestLog(self._stores.settings.log_level)
