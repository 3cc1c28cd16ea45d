"""Several communities as one list: `/r/a+b`, and custom feeds."""

import asyncio
import hashlib
import heapq
from collections.abc import Sequence
from itertools import islice

from hubbub.core.errors import Invalid, NotFound
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts.rules import name_key
from hubbub.features.cards.models import CardPage
from hubbub.features.communities import store
from hubbub.features.communities.models import Community
from hubbub.features.feeds import snapshots
from hubbub.features.feeds.home import MAX_COMMUNITIES, PIN_SECONDS, POSTS_EACH, merged_page
from hubbub.features.listings.models import HOT, SERVED, Order, Owner
from hubbub.features.listings.reader import ListingReader
from hubbub.features.things.models import Thing
from hubbub.infra.stores import Stores


async def communities_named(stores: Stores, viewer: Viewer, names: str) -> list[Community]:
    """Those of `a+b+c` that the viewer may read. A query string turns the plus signs into spaces."""
    keys = list(dict.fromkeys(map(name_key, names.replace("+", " ").split())))
    if len(keys) > MAX_COMMUNITIES:
        raise Invalid("communities", f"One list holds at most {MAX_COMMUNITIES} communities.")
    found = await store.by_names(stores.db, keys)
    readable = [found[key] for key in keys if key in found and gate.can_read(viewer, found[key])]
    if not readable:
        raise NotFound("community")
    return readable


async def page(
    stores: Stores,
    viewer: Viewer,
    communities: Sequence[Community],
    order: Order,
    *,
    limit: int,
    after: str | None = None,
) -> CardPage[Thing]:
    """Hot merges as the home feed does. The other sorts compare posts across communities directly."""
    ids = sorted(community.id for community in communities)
    feed = f"multi:{order.name}:{hashlib.blake2s(repr(ids).encode(), digest_size=8).hexdigest()}"
    if order == HOT:
        return await merged_page(stores, viewer, feed, ids, limit=limit, after=after)
    reader = stores.part(ListingReader)

    async def rank() -> list[int]:
        heads = await asyncio.gather(
            *(reader.head(Owner("community", id_), order, POSTS_EACH) for id_ in ids)
        )
        # Past the end of a list that was cut short, its posts would be missing from the order.
        reach = min((head.entries[-1] for head in heads if head.entries and not head.is_whole), default=None)
        merged = islice(heapq.merge(*(head.entries for head in heads)), SERVED)
        return [entry[2][0] for entry in merged if reach is None or entry <= reach]

    if after:
        return await snapshots.later_page(
            stores, viewer, feed, rank, after=after, limit=limit, seconds=PIN_SECONDS
        )
    return await snapshots.first_page(stores, viewer, await rank(), limit=limit, is_whole=True)
