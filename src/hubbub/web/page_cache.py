"""Serves pages from shared bodies, each rebuilt by one request while the others get the old copy."""

import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias

from litestar.types import Scope
from msgspec import Struct

from hubbub.core.errors import Forbidden, NotFound, Unauthorized, Unavailable
from hubbub.core.lru import Lru
from hubbub.features.access.overlay import NO_SCOPE, marks_of
from hubbub.features.access.viewer import VISITOR, Viewer
from hubbub.features.cards.loader import IDLE_SECONDS, TRUST_SECONDS
from hubbub.features.threads.index import ThreadIndex
from hubbub.infra.batching import SingleFlight
from hubbub.infra.metrics import Tally
from hubbub.infra.stores import Stores
from hubbub.web.pages import Page
from hubbub.web.replies import Reply, compressed_reply
from hubbub.web.shared import SharedBody
from hubbub.web.surfaces import RequestHeaders, Surface, is_from_program

# Early enough that a busy page's readers never wait.
REFRESH_SECONDS = 1.0
# A page with fewer reads since its build lasts its full time. A copy made early would mostly go unread.
BUSY_READS = 10
CACHE_BYTES = 48 << 20
ADDRESS_BYTES = 2000
# A body, its compressed copy, and the cards that it keeps alive.
BODY_COPIES = 4

# It outlives its request, so it must hold only what it took from the address.
Build: TypeAlias = Callable[[Viewer], Awaitable[Page]]
Key: TypeAlias = tuple[bytes, bytes, bytes | None, bool]


class Address(Struct):
    """What a handler made of one address. While it is kept, requests for it skip routing and parsing."""

    key: Key
    surface: Surface
    build: Build
    personal: bool
    route: str
    shared: SharedBody | None = None
    reads: int = 0  # Since the last build began.
    # Visitors were refused, so until then members go straight to a page of their own.
    closed_until: float = 0.0


def key_of(scope: Scope, headers: RequestHeaders) -> Key:
    """Outside /v1, a program may get JSON where a browser gets a page."""
    path = scope["raw_path"]
    return path, scope["query_string"], headers.get(b"host"), path[:4] != b"/v1/" and is_from_program(headers)


class PageCache:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._flights: SingleFlight[Key, SharedBody] = SingleFlight()
        self.addresses: Lru[Key, Address] = Lru(CACHE_BYTES)
        stores.every(IDLE_SECONDS, self.addresses.drop_idle)
        self._tally = stores.part(Tally)
        self._threads = stores.part(ThreadIndex)

    async def serve(
        self, scope: Scope, surface: Surface, build: Build, *, personal: bool = False
    ) -> Reply[Any]:
        """For a GET handler. With `personal`, as for a feed, no member gets the page that visitors share."""
        headers = dict(scope["headers"])
        address = Address(key_of(scope, headers), surface, build, personal, scope["path_template"])
        reply = await self.answer(address, headers)
        if address.shared is None:
            self._keep(address)
        return reply

    async def answer(self, address: Address, headers: RequestHeaders) -> Reply[Any]:
        surface, now = address.surface, time.monotonic()
        token = surface.token_in(headers)
        shared = address.shared
        self._tally.pages_asked += 1
        address.reads += 1
        if token is None:
            if shared is None or now - shared.read_began > REFRESH_SECONDS:
                shared = await self._shared(address, now)
            if shared.page.on_view:
                shared.page.on_view(VISITOR)
            return shared.public_reply(headers)
        if address.personal or now < address.closed_until:
            shared = None
        elif shared is None or now - shared.read_began > REFRESH_SECONDS:
            try:
                shared = await self._shared(address, now)
            except (NotFound, Forbidden, Unauthorized):
                shared, address.closed_until = None, now + TRUST_SECONDS
        scope = shared.scope if shared else NO_SCOPE
        viewer, marks = await surface.log_in(self._stores, token, scope)
        if shared is not None and shared.suits(viewer, self._threads):
            page, body = shared.page, shared.with_overlay(viewer, marks)
        else:
            self._tally.pages_built += 1
            page = await address.build(viewer)
            if not scope.covers(its_scope := page.scope):
                marks = await marks_of(self._stores, viewer, its_scope)
            body = b"".join(page.for_viewer(viewer, marks))
        if page.on_view:
            page.on_view(viewer)
        return compressed_reply(headers, 200, surface.headers_for(self._stores, viewer), body)

    async def _shared(self, address: Address, asked_at: float) -> SharedBody:
        """A body whose read began no more than TRUST_SECONDS before the request."""
        oldest = asked_at - TRUST_SECONDS
        if address.shared is not None and address.shared.read_began > oldest:
            if address.reads >= BUSY_READS:
                self._flights.start(address.key, lambda: self._rebuild(address))
            return address.shared
        for _ in range(2):  # The first may join a build that began long ago.
            shared = await self._flights.join(address.key, lambda: self._rebuild(address))
            if shared.read_began > oldest:
                address.shared = shared
                return shared
        raise Unavailable("The site is overloaded.")

    async def _rebuild(self, address: Address) -> SharedBody:
        began, address.reads = time.monotonic(), 0
        self._tally.pages_built += 1
        try:
            shared = address.shared = SharedBody(await address.build(VISITOR), address.surface, began)
        except (NotFound, Forbidden):
            address.shared = None
            raise
        self._keep(address)
        return shared

    def _keep(self, address: Address) -> None:
        body = len(address.shared.body) if address.shared else 0
        self.addresses.put(address.key, address, ADDRESS_BYTES + 2 * len(address.key[1]) + BODY_COPIES * body)
