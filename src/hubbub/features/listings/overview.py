"""An account's posts and comments, ranked as one list."""

import heapq
import math

from hubbub.core.cursors import CursorFormat
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card, CardPage
from hubbub.features.listings.models import Order, Owner
from hubbub.features.listings.reader import ListingReader
from hubbub.features.things.models import Thing
from hubbub.infra.stores import Stores

_CURSOR = CursorFormat(b"O", "dq")


async def page(
    stores: Stores, viewer: Viewer, account_id: int, order: Order, *, limit: int, after: str | None = None
) -> CardPage[Thing]:
    position = _CURSOR.unpack(after) if after else (-math.inf, 0)
    reader = stores.part(ListingReader)
    posts = await reader.whole(Owner("author", account_id), order)
    comments = await reader.whole(Owner("commenter", account_id), order)
    entries = {-e[1]: e for e in heapq.merge(posts.entries, comments.entries) if e[:2] > position}
    withheld: list[Card[Thing]] = []
    refs = [entry[2] for entry in entries.values()]
    shown = await cards.first_listed(
        stores, viewer, refs, limit + 1, with_withheld=account_id == viewer.id, withheld=withheld
    )
    cursor = _CURSOR.pack(*entries[shown[limit - 1].thing.id][:2]) if len(shown) > limit else None
    return CardPage(shown[:limit], cursor, withheld)
