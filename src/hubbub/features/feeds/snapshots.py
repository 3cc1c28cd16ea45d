"""Pages a ranked feed whose order keeps moving, so that nothing repeats.

The first page ranks only itself, and its cursor says what it showed. The second pins the rest in Valkey,
and later cursors point into that snapshot. Most readers never turn the page, and cost no write.
"""

import hashlib
import struct
from array import array
from collections.abc import Awaitable, Callable, Sequence

from hubbub.core import cursors
from hubbub.core.ids import parse_id
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import CardPage
from hubbub.features.things.models import Thing
from hubbub.infra.stores import Stores
from hubbub.infra.valkey import ValkeyDown

_SHOWN = b"F"
# The snapshot's name, the offset in it, and for when it is gone: the last post shown, and how many were.
_PINNED = cursors.CursorFormat(b"S", "QHqH")

Ranking = Callable[[], Awaitable[Sequence[int]]]


async def first_page(
    stores: Stores, viewer: Viewer, ranked: Sequence[int], *, limit: int, is_whole: bool
) -> CardPage[Thing]:
    """`ranked` is the head of the feed: a page and a few more, unless it `is_whole`."""
    shown = await cards.first_listed(stores, viewer, [(post_id, 0) for post_id in ranked], limit)
    if is_whole and (len(shown) < limit or shown[-1].thing.id == ranked[-1]):
        return CardPage(shown, None)
    ids = [card.thing.id for card in shown]
    return CardPage(shown, cursors.encode(_SHOWN + struct.pack(f">{len(ids)}q", *ids)))


async def later_page(
    stores: Stores, viewer: Viewer, feed: str, rank: Ranking, *, after: str, limit: int, seconds: int
) -> CardPage[Thing]:
    """`rank` gives the whole feed, which is then kept for so many `seconds`."""
    name = int.from_bytes(hashlib.blake2s(after.encode(), digest_size=8).digest())
    offset, rest = 0, None
    if last_id := parse_id("p", after):
        count = 0
        rest = _past(await rank(), last_id, None)
    elif (payload := cursors.decode(after)).startswith(_SHOWN) and len(payload) % 8 == 1:
        shown_before = set(struct.unpack_from(f">{len(payload) // 8}q", payload, 1))
        count = len(shown_before)
        rest = [post_id for post_id in await rank() if post_id not in shown_before]
    else:
        pinned_name, pinned_offset, last_id, count = _PINNED.unpack(after)
        ids = await _pin(stores, f"{feed}:{viewer.id}:{pinned_name}", None, seconds)
        if ids is None:
            rest = _past(await rank(), last_id, count)
        else:
            name, offset = pinned_name, pinned_offset
    if rest is not None:
        ids = await _pin(stores, f"{feed}:{viewer.id}:{name}", rest, seconds)
    ids = ids or rest or ()
    shown = await cards.first_listed(stores, viewer, [(post_id, 0) for post_id in ids[offset:]], limit + 1)
    if len(shown) <= limit:
        return CardPage(shown, None)
    last_id = shown[limit - 1].thing.id
    return CardPage(
        shown[:limit], _PINNED.pack(name, ids.index(last_id) + 1, last_id, min(count + limit, 0xFFFF))
    )


def _past(ranked: Sequence[int], last_id: int, count: int | None) -> Sequence[int]:
    """Without a snapshot, the best that can be done is to go on from the last post's present place."""
    if last_id in ranked:
        return ranked[ranked.index(last_id) + 1 :]
    return () if count is None else ranked[count:]


async def _pin(stores: Stores, name: str, ids: Sequence[int] | None, seconds: int) -> Sequence[int] | None:
    """Stores `ids` unless a snapshot of that name exists. Returns the one that was there."""
    try:
        key = f"{await stores.valkey.site_prefix()}:snapshot:{name}"
        stored = await stores.valkey.call(
            ("GET", key)
            if ids is None
            else ("SET", key, array("q", ids).tobytes(), "NX", "GET", "EX", seconds)
        )
    except ValkeyDown:
        return None
    return None if stored is None else array("q", stored)
