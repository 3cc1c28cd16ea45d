"""Pages of listings, as one viewer sees them."""

import math
from bisect import bisect_right
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from hubbub.core.cursors import CursorFormat, bad_cursor
from hubbub.core.errors import NotFound
from hubbub.core.ids import MAX_ID, parse_id
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card, CardPage
from hubbub.features.communities.models import Community
from hubbub.features.listings import source
from hubbub.features.listings.models import HOT, NEW, ORDERS, Entry, Order, Owner, Position
from hubbub.features.listings.reader import HEAD, ListingReader
from hubbub.features.things import queries as things
from hubbub.features.things.models import Thing
from hubbub.infra.stores import Stores

KEYSET_CHUNK = 200
# One request looks at no more than this many chunks, however few of them the viewer may see.
MAX_KEYSET_CHUNKS = 5

_CURSOR = CursorFormat(b"L", "Bdq")
_START: Position = (-math.inf, -MAX_ID)


async def community_page(
    stores: Stores,
    viewer: Viewer,
    community: Community,
    order: Order,
    *,
    limit: int,
    after: str | None = None,
) -> CardPage[Thing]:
    pinned = community.attrs.pinned if order == HOT else ()
    return await page(
        stores, viewer, Owner("community", community.id), order, limit=limit, after=after, pinned=pinned
    )


async def page(
    stores: Stores,
    viewer: Viewer,
    owner: Owner,
    order: Order,
    *,
    limit: int,
    after: str | None = None,
    pinned: Sequence[int] = (),
) -> CardPage[Thing]:
    """A cursor holds the sort key and id as issued, so posts whose rank is unchanged neither repeat nor vanish."""
    position = await _position(stores, viewer, owner, order, after) if after else _START
    extra = await _own_fresh_entries(stores, viewer, owner, order)
    extra |= {post_id: (-math.inf, rank, (post_id, 0)) for rank, post_id in enumerate(pinned)}
    shown: list[Card[Thing]] = []
    withheld: list[Card[Thing]] = []
    entries: dict[int, Entry] = {}
    resume: Entry | None = None
    async with aclosing(_chunks(stores, owner, order, position, extra, limit)) as chunks:
        async for chunk, goes_on in chunks:
            entries |= {entry[2][1] or entry[2][0]: entry for entry in chunk}
            # One more than the page is loaded, so that the last page says that it is the last.
            shown += await cards.first_listed(
                stores,
                viewer,
                [entry[2] for entry in chunk],
                limit + 1 - len(shown),
                with_withheld=owner.kind in ("author", "commenter") and owner.key == viewer.id,
                within=int(owner.key) if owner.kind == "community" else 0,
                withheld=withheld,
            )
            if len(shown) > limit:
                resume = entries[shown[limit - 1].thing.id]
                break
            resume = chunk[-1] if goes_on else None
    cursor = resume and _CURSOR.pack(ORDERS.index(order), resume[0], resume[1])
    return CardPage(shown[:limit], cursor, withheld)


async def _chunks(
    stores: Stores, owner: Owner, order: Order, position: Position, extra: dict[int, Entry], limit: int
) -> AsyncGenerator[tuple[list[Entry], bool]]:
    """Ever deeper stretches of the listing after `position`, with `extra` in place, and whether more follows."""
    reader = stores.part(ListingReader)
    for step in range(0 if limit < HEAD else 1, 2 + MAX_KEYSET_CHUNKS):
        if step == 0:
            found, is_last = await reader.head(owner, order, HEAD)
        elif step == 1:
            found, is_whole = await reader.whole(owner, order)
            is_last = is_whole or order != NEW
        else:
            found = await source.top(stores.db, owner, order, below_id=-position[1], limit=KEYSET_CHUNK)
            is_last = len(found) < KEYSET_CHUNK
        if extra and (found or is_last):
            reached = [entry for entry in extra.values() if is_last or entry <= found[-1]]
            found = sorted([entry for entry in found if -entry[1] not in extra] + reached)
        chunk = found[bisect_right(found, position, key=lambda entry: entry[:2]) :]
        if chunk or is_last:
            yield chunk, not is_last
        if is_last:
            return
        if chunk:
            position = chunk[-1][:2]


async def _own_fresh_entries(stores: Stores, viewer: Viewer, owner: Owner, order: Order) -> dict[int, Entry]:
    """The viewer's new items that are bound for this listing, whether or not the worker has placed them."""
    refs = [ref for ref in viewer.fresh if bool(ref[1]) == (owner.kind == "commenter")]
    oldest_id = order.oldest_id
    return {
        placement.ref[1] or placement.ref[0]: placement.entry(order.sort)
        for placement in await source.placements(stores.db, refs, before_screening=True)
        if (owner, True) in placement.owners and (placement.ref[1] or placement.ref[0]) >= oldest_id
    }


async def _position(stores: Stores, viewer: Viewer, owner: Owner, order: Order, after: str) -> Position:
    if parse_id("c" if owner.kind == "commenter" else "p", after) is None:
        order_number, negated_key, negated_id = _CURSOR.unpack(after)
        if order_number != ORDERS.index(order) or math.isnan(negated_key) or negated_id < -MAX_ID:
            raise bad_cursor()
        return negated_key, negated_id
    # A bare id stands for that item's present place, even if it has since been removed.
    try:
        ref = await things.locate(stores.db, after)
        _, community = await things.with_community(stores.db, ref)
    except NotFound:
        raise bad_cursor() from None
    if not gate.can_read(viewer, community):
        raise bad_cursor()
    (placement,) = await source.placements(stores.db, [ref])
    return placement.entry(order.sort)[:2]
