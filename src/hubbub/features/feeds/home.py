"""The home feed: the hot posts of the communities a member has joined."""

import asyncio
import random
import time
from collections.abc import Sequence

from msgspec import Struct

from hubbub.core.ids import first_id_at
from hubbub.core.lru import Lru
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards.models import CardPage
from hubbub.features.feeds import snapshots
from hubbub.features.feeds.merge import Rank, merge, ranks_of
from hubbub.features.listings import queries as listings
from hubbub.features.listings import sets, source
from hubbub.features.listings.models import DAY, EVERYTHING, HOT, SERVED, Owner
from hubbub.features.listings.reader import HEAD, ListingReader
from hubbub.features.listings.sets import Stamp
from hubbub.features.things.models import Thing
from hubbub.infra.batching import Batcher, SingleFlight
from hubbub.infra.stores import Stores
from hubbub.infra.valkey import ValkeyDown

MAX_COMMUNITIES = 50
POSTS_EACH = 150
DORMANT_SECONDS = 3 * DAY
PIN_SECONDS = 600
# Spare candidates on the first page, for those that the gate drops.
SPARE = 5

RANKS_SECONDS = 2.0
# After that a head is read again only if its listing has been written to, or it is this old.
UNCHANGED_SECONDS = 60.0
RANKS_BYTES = 64 << 20
RANK_BYTES = 170
SAMPLE_SECONDS = 1800
SAMPLE_BYTES = 4 << 20
# A sample always has the latest joins, so that a join shows at once.
LATEST_JOINS = 5


async def home(stores: Stores, viewer: Viewer, *, limit: int, after: str | None = None) -> CardPage[Thing]:
    if not viewer.joined:
        return await listings.page(stores, viewer, EVERYTHING, HOT, limit=limit, after=after)
    community_ids = viewer.joined
    if len(community_ids) > MAX_COMMUNITIES:
        community_ids = await stores.part(_Samples).of(viewer)
    return await merged_page(stores, viewer, "home", community_ids, limit=limit, after=after)


async def merged_page(
    stores: Stores, viewer: Viewer, feed: str, community_ids: Sequence[int], *, limit: int, after: str | None
) -> CardPage[Thing]:
    ranks = stores.part(CommunityRanks)

    async def rank_all() -> list[int]:
        return merge(await ranks.of(community_ids, POSTS_EACH), SERVED)

    if after:
        return await snapshots.later_page(
            stores, viewer, feed, rank_all, after=after, limit=limit, seconds=PIN_SECONDS
        )
    wanted = limit + SPARE
    if wanted <= HEAD:
        ranked = merge(await ranks.of(community_ids, HEAD), wanted)
        page = await snapshots.first_page(stores, viewer, ranked, limit=limit, is_whole=len(ranked) < wanted)
        if len(page.cards) == limit or page.after is None:
            return page
    return await snapshots.first_page(stores, viewer, await rank_all(), limit=limit, is_whole=True)


class _Head(Struct, gc=False):
    ranks: list[Rank]
    stamp: Stamp | None  # Its listing's, from before it was read.
    read_at: float
    good_until: float


class CommunityRanks:
    """The heads of communities' hot listings, ready to merge, shared by all of this process's readers."""

    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._reader = stores.part(ListingReader)
        self._kept: Lru[tuple[int, int], _Head] = Lru(RANKS_BYTES)
        self._flights: SingleFlight[tuple[int, int], list[Rank]] = SingleFlight()
        self._stamps: Batcher[list[int], dict[int, Stamp | None]] = Batcher(self._read_stamps)

    async def of(self, community_ids: Sequence[int], count: int) -> list[list[Rank]]:
        """In no particular order."""
        now = time.monotonic()
        get = self._kept.get
        lists, doubtful = [], {}
        for community_id in community_ids:
            head = get((community_id, count))
            if head and head.good_until > now:
                lists.append(head.ranks)
            else:
                doubtful[community_id] = head
        if not doubtful:
            return lists
        stamps, flights = await self._stamps(list(doubtful)), []
        for community_id, head in doubtful.items():
            stamp = stamps.get(community_id)
            if head and stamp and head.stamp == stamp and now < head.read_at + UNCHANGED_SECONDS:
                head.good_until = now + RANKS_SECONDS
                lists.append(head.ranks)
            else:
                flights.append(self._start(community_id, count, stamp))
        if flights:
            await asyncio.wait(flights)
        return lists + [flight.result() for flight in flights]

    async def _read_stamps(self, asks: list[list[int]]) -> list[dict[int, Stamp | None]]:
        ids = list({id_ for ask in asks for id_ in ask})
        try:
            stamps = await sets.stamps(self._stores, [Owner("community", id_) for id_ in ids])
        except ValkeyDown:
            return [{}] * len(asks)
        return [dict(zip(ids, stamps, strict=True))] * len(asks)

    def _start(self, community_id: int, count: int, stamp: Stamp | None) -> asyncio.Task[list[Rank]]:
        async def load() -> list[Rank]:
            began = time.monotonic()
            listing = await self._reader.head(Owner("community", community_id), HOT, count)
            head = _Head(ranks_of(listing.entries, _active_since_id()), stamp, began, began + RANKS_SECONDS)
            self._kept.put((community_id, count), head, RANK_BYTES * (len(head.ranks) + 3))
            return head.ranks

        return self._flights.start((community_id, count), load)


class _Samples:
    def __init__(self, stores: Stores) -> None:
        self._db = stores.db
        self._kept: Lru[tuple[int, int, int], list[int]] = Lru(SAMPLE_BYTES)

    async def of(self, viewer: Viewer) -> list[int]:
        """Active communities first. Every process draws the same sample for the same half hour."""
        period = int(time.time() // SAMPLE_SECONDS)
        key = (viewer.id, viewer.version, period)
        sample = self._kept.get(key)
        if sample is None:
            others = sorted(viewer.joined[LATEST_JOINS:])
            random.Random(viewer.id ^ period).shuffle(others)
            active = await source.with_posts_since(self._db, others, _active_since_id())
            others.sort(key=lambda community_id: community_id not in active)
            sample = [*viewer.joined[:LATEST_JOINS], *others][:MAX_COMMUNITIES]
            self._kept.put(key, sample, 40 * MAX_COMMUNITIES)
        return sample


def _active_since_id() -> int:
    return first_id_at(time.time() - DORMANT_SECONDS)
