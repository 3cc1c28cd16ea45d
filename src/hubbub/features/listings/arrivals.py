"""The newest posts and comments, read from the rows, for programs that poll for what is new.

Such a program remembers the newest id that it has seen, and asks for those above it. But items are committed
and screened out of id order. So these lists end below the oldest item that may yet appear.
"""

import time
from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

from msgspec.structs import replace

from hubbub.core.cursors import CursorFormat
from hubbub.core.ids import MAX_ID, first_id_at, parse_id
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card, CardPage
from hubbub.features.things.models import Thing
from hubbub.infra.postgres import Row
from hubbub.infra.stores import Stores

# Longer than a write takes from choosing its id to its commit.
COMMIT_SECONDS = 1.0
# An item that is still not screened after this long holds back no others.
SCREENING_SECONDS = 60
SPARE = 10
REFILL_CHUNK = 200
MAX_CHUNKS = 6

Table = Literal["posts", "comments"]

_CURSOR = CursorFormat(b"N", "q")


class Source(NamedTuple):
    tables: tuple[Table, ...]
    column: Literal["community_id", "author_id"] | None  # None for every public community.
    keys: Sequence[int] = ()


async def page(
    stores: Stores, viewer: Viewer, source: Source, *, limit: int, after: str | None = None
) -> CardPage[Thing]:
    """Newest first. `after` is a cursor, or an item's id."""
    if after:
        below = _id_in(after) or _CURSOR.unpack(after)[0]
    else:
        below = max([_committed_below(), *((ref[1] or ref[0]) + 1 for ref in viewer.fresh)])
    shown: list[Card[Thing]] = []
    withheld: list[Card[Thing]] = []
    for size in _chunk_sizes(limit):
        rows = await _rows(stores, source, 0, below, size, "DESC")
        found, pending = await _cards(stores, viewer, source, rows, withheld)
        shown = [card for card in shown + found if after or card.thing.id < pending]
        if len(shown) > limit:
            return CardPage(shown[:limit], _CURSOR.pack(shown[limit - 1].thing.id), withheld)
        if len(rows) < size:
            return CardPage(shown, None, withheld)
        below = rows[-1][0]
    return CardPage(shown, _CURSOR.pack(below), withheld)


async def since(
    stores: Stores, viewer: Viewer, source: Source, public_id: str, *, limit: int
) -> CardPage[Thing]:
    """Those that come right after an item, newest first. The item need not exist any more."""
    above, below = _id_in(public_id) or MAX_ID, _committed_below()
    shown: list[Card[Thing]] = []
    withheld: list[Card[Thing]] = []
    for size in _chunk_sizes(limit):
        rows = await _rows(stores, source, above, below, size, "ASC")
        found, pending = await _cards(stores, viewer, source, rows, withheld)
        shown += [card for card in found if card.thing.id < pending]
        if len(shown) >= limit or pending < MAX_ID or len(rows) < size:
            break
        above = rows[-1][0]
    return CardPage(shown[:limit][::-1], None, withheld)


def _id_in(public_id: str) -> int | None:
    return parse_id("p", public_id) or parse_id("c", public_id)


def _committed_below() -> int:
    return first_id_at(time.time() - COMMIT_SECONDS)


def _chunk_sizes(limit: int) -> list[int]:
    return [limit + SPARE] + [REFILL_CHUNK] * (MAX_CHUNKS - 1)


async def _cards(
    stores: Stores, viewer: Viewer, source: Source, rows: list[Row], withheld: list[Card[Thing]]
) -> tuple[list[Card[Thing]], int]:
    """Those that the viewer may see, and the lowest id that awaits screening."""
    only = source.keys[0] if len(source.keys) == 1 else 0
    held: list[Card[Thing]] = []
    # A cached card may be from before its screening.
    found = await cards.listed(
        stores,
        replace(viewer, uncached=True),
        [(row[1], row[2]) for row in rows],
        with_withheld=only == viewer.id != 0,
        within=only,
        withheld=held,
    )
    if source.column is None:
        found, held = ([card for card in each if _is_public(card)] for each in (found, held))
    withheld += held
    overdue = first_id_at(time.time() - SCREENING_SECONDS)
    pending = (
        card.thing.id
        for card in held
        if card.thing.state == "visible"
        and not card.thing.listed
        and card.thing.id > overdue
        and card.thing.author_id != viewer.id
        and gate.can_read(viewer, card.community)
    )
    return found, min(pending, default=MAX_ID)


def _is_public(card: Card[Thing]) -> bool:
    return card.community.type != "private" and not card.community.is_profile


async def _rows(stores: Stores, source: Source, above: int, below: int, limit: int, order: str) -> list[Row]:
    """Each is (id, post, comment)."""
    if source.column and not source.keys:
        return []
    query = _sql(source.tables, source.column, len(source.keys), order)
    return await stores.db.fetch(query, above, below, limit, *source.keys)


@cache
def _sql(tables: tuple[Table, ...], column: str | None, keys: int, order: str) -> str:
    """One read of an index for each table and key."""
    heads = {
        "posts": "id, id, 0::bigint FROM posts",
        "comments": f"id, post_id, id FROM {'comments' if column else 'comment_posts'}",
    }
    conditions = [f"AND {column} = ${n}" for n in range(4, 4 + keys)] or [""]
    last = f"ORDER BY 1 {order} LIMIT $3"
    reads = [
        f"SELECT {heads[t]} WHERE id > $1 AND id < $2 {where} {last}" for t in tables for where in conditions
    ]
    return reads[0] if len(reads) == 1 else f"({') UNION ALL ('.join(reads)}) {last}"
