"""Reads listings for requests: in shared round trips, rebuilding what is missing, and without Valkey if need be."""

import time

from hubbub.core.lru import Lru
from hubbub.features.listings import sets, source
from hubbub.features.listings.models import KEPT, SERVED, Order, Owner
from hubbub.features.listings.sets import Listing
from hubbub.infra.batching import Batcher, SingleFlight, Throttle
from hubbub.infra.stores import Stores
from hubbub.infra.valkey import ValkeyDown

# Enough for a first page and a few that the gate drops.
HEAD = 32
REBUILDS_AT_ONCE = 3
REBUILD_PATIENCE_SECONDS = 5.0
# While Valkey is down, a listing is read from the rows no more often than this.
FALLBACK_SECONDS = 2.0
FALLBACK_BYTES = 16 << 20
ENTRY_BYTES = 220


class ListingReader:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._read: Batcher[tuple[Owner, Order, int], Listing | None] = Batcher(self._read_batch)
        self._from_rows: SingleFlight[tuple[Owner, Order], Listing] = SingleFlight()
        self._throttle = Throttle(REBUILDS_AT_ONCE, REBUILD_PATIENCE_SECONDS)
        self._fallbacks: Lru[tuple[Owner, Order], tuple[Listing, float]] = Lru(FALLBACK_BYTES)

    async def head(self, owner: Owner, order: Order, count: int) -> Listing:
        """About the first `count` entries: fewer where some have aged out of the window."""
        return _cut(await self._get(owner, order, count), count)

    async def whole(self, owner: Owner, order: Order) -> Listing:
        listing = await self._get(owner, order, KEPT)
        if len(listing.entries) < SERVED and not listing.is_whole:
            listing = await self._rebuilt(owner, order)
        return _cut(listing, SERVED)

    async def _get(self, owner: Owner, order: Order, count: int) -> Listing:
        try:
            listing = await self._read((owner, order, count))
        except ValkeyDown:
            kept = self._fallbacks.get((owner, order))
            listing = kept[0] if kept and kept[1] > time.monotonic() else None
        return listing or await self._rebuilt(owner, order)

    async def _rebuilt(self, owner: Owner, order: Order) -> Listing:
        async def from_rows() -> Listing:
            async with self._throttle:
                try:
                    return await sets.rebuild(self._stores, owner, order)
                except ValkeyDown:
                    expires = time.monotonic() + FALLBACK_SECONDS
                    entries = await source.top(self._stores.db, owner, order)
                    listing = Listing(entries, len(entries) <= KEPT)
                    self._fallbacks.put((owner, order), (listing, expires), ENTRY_BYTES * (len(entries) + 1))
                    return listing

        return await self._from_rows.join((owner, order), from_rows)

    async def _read_batch(self, wanted: list[tuple[Owner, Order, int]]) -> list[Listing | None]:
        distinct = list(dict.fromkeys(wanted))
        found = dict(zip(distinct, await sets.read(self._stores, distinct), strict=True))
        return [found[each] for each in wanted]


def _cut(listing: Listing, count: int) -> Listing:
    return listing if len(listing.entries) <= count else Listing(listing.entries[:count], False)
