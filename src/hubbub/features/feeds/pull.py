"""The newest posts of a set of authors, from the rows. Rebuilds, fallbacks and checks all read from here."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from hubbub.core.ids import MAX_ID, first_id_at, seconds_of
from hubbub.features.listings.models import DAY
from hubbub.infra.postgres import Database
from hubbub.infra.postgres.fragments import head

# Many authors usually fill a list from their last few weeks, which spares reading their whole history.
MANY_AUTHORS = 100
RECENT_SECONDS = 30 * DAY

# It reads the index alone, and leaves hidden posts to the gate: one that is approved later is then in place.
# Bounds on the id alone would let a plan made while the table was small walk all posts by primary key.
_BY_AUTHOR = (
    "SELECT author_id, id FROM posts WHERE (author_id, id) >= (author, $2) AND (author_id, id) < (author, $3)"
)
_PULL = f"""
    SELECT ARRAY(
        SELECT id FROM unnest($1::bigint[]) AS author,
            LATERAL {head(_BY_AUTHOR, "author_id DESC, id DESC", "$4")} AS newest
        ORDER BY id DESC LIMIT $4
    )
"""


class Pull(NamedTuple):
    author_ids: Sequence[int]
    most: int
    below_id: int = MAX_ID


async def pull(db: Database, asks: Sequence[Pull]) -> list[list[int]]:
    """For each ask, post ids, newest first."""
    oldest_ids = [
        first_id_at(min(time.time(), seconds_of(ask.below_id)) - RECENT_SECONDS)
        if len(ask.author_ids) > MANY_AUTHORS
        else 0
        for ask in asks
    ]
    found = await _pull(db, asks, oldest_ids)
    short = [i for i, ask in enumerate(asks) if oldest_ids[i] and len(found[i]) < ask.most]
    rest = [Pull(asks[i].author_ids, asks[i].most - len(found[i]), oldest_ids[i]) for i in short]
    for i, older in zip(short, await _pull(db, rest, [0] * len(rest)), strict=True):
        found[i] += older
    return found


async def _pull(db: Database, asks: Sequence[Pull], oldest_ids: Sequence[int]) -> list[list[int]]:
    if not asks:
        return []
    values = [
        (ask.author_ids, oldest_id, ask.below_id, ask.most)
        for ask, oldest_id in zip(asks, oldest_ids, strict=True)
    ]
    async with db.connection() as conn:
        rows = await conn.fetchmany(_PULL, values)
    return [row[0] for row in rows]
