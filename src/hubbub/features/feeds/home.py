"""The home feed: the hot posts of the communities a member has joined."""

import asyncio
import random
import time
from collections.abc import Sequence

from hubbub.core.ids import first_id_at
from hubbub.core.lru import Lru
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards.models import CardPage
from hubbub.features.feeds import snapshots
from hubbub.features.feeds.merge import Rank, merge, ranks_of
from hubbub.features.listings import queries as listings
from hubbub.features.listings import source
from hubbub.features.listings.models import DAY, EVERYTHING, HOT, SERVED, Owner
from hubbub.features.listings.reader import HEAD, ListingReader
from hubbub.features.things.models import Thing
from hubbub.infra.batching import SingleFlight
from hubbub.infra.stores import Stores

MAX_COMMUNITIES = 50
POSTS_EACH = 150
DORMANT_SECONDS = 3 * DAY
PIN_SECONDS = 600
# Spare candidates on the first page, for those that the gate drops.
SPARE = 5

RANKS_SECONDS = 2.0
RANKS_BYTES = 32 << 20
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


class CommunityRanks:
    """The heads of communities' hot listings, ready to merge, shared by all of this process's readers."""

    def __init__(self, stores: Stores) -> None:
        self._reader = stores.part(ListingReader)
        self._kept: Lru[tuple[int, int], tuple[list[Rank], float]] = Lru(RANKS_BYTES)
        self._flights: SingleFlight[tuple[int, int], list[Rank]] = SingleFlight()

    async def of(self, community_ids: Sequence[int], count: int) -> list[list[Rank]]:
        """In no particular order."""
        now = time.monotonic()
        get = self._kept.get
        lists, flights = [], []
        for community_id in community_ids:
            kept = get((community_id, count))
            if kept and kept[1] > now:
                lists.append(kept[0])
            else:
                flights.append(self._start(community_id, count))
        if flights:
            await asyncio.wait(flights)
        return lists + [flight.result() for flight in flights]

    def _start(self, community_id: int, count: int) -> asyncio.Task[list[Rank]]:
        async def load() -> list[Rank]:
            expires = time.monotonic() + RANKS_SECONDS
            listing = await self._reader.head(Owner("community", community_id), HOT, count)
            ranks = ranks_of(listing.entries, _active_since_id())
            self._kept.put((community_id, count), (ranks, expires), RANK_BYTES * (len(ranks) + 1))
            return ranks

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
