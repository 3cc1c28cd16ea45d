"""The newest posts of a set of authors, from the rows. Rebuilds, fallbacks and checks all read from here."""

import time
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from hubbub.core.ids import MAX_ID, first_id_at, seconds_of
from hubbub.features.listings.models import DAY
from hubbub.infra.postgres import Sql, columns

# Many authors usually fill a list from their last few weeks, which spares reading their whole history.
MANY_AUTHORS = 100
RECENT_SECONDS = 30 * DAY

# It reads the index alone, and leaves hidden posts to the gate: one that is approved later is then in place.
# Bounds on the id alone would let a plan made while the table was small walk all posts by primary key.
_PULL = """
    SELECT ARRAY(
        SELECT id FROM unnest(($1::bigint[])[r.first:r.last]) AS author, LATERAL (
            SELECT id FROM posts
            WHERE (author_id, id) >= (author, r.oldest) AND (author_id, id) < (author, r.below)
            ORDER BY author_id DESC, id DESC LIMIT r.most
        ) AS newest
        ORDER BY id DESC LIMIT r.most
    )
    FROM unnest($2::int[], $3::int[], $4::bigint[], $5::bigint[], $6::int[])
        WITH ORDINALITY AS r (first, last, oldest, below, most, n)
    ORDER BY n
"""


class Pull(NamedTuple):
    author_ids: Sequence[int]
    most: int
    below_id: int = MAX_ID


async def pull(sql: Sql, asks: Sequence[Pull]) -> list[list[int]]:
    """For each ask, post ids, newest first."""
    oldest_ids = [
        first_id_at(min(time.time(), seconds_of(ask.below_id)) - RECENT_SECONDS)
        if len(ask.author_ids) > MANY_AUTHORS
        else 0
        for ask in asks
    ]
    found = await _pull(sql, asks, oldest_ids)
    short = [i for i, ask in enumerate(asks) if oldest_ids[i] and len(found[i]) < ask.most]
    rest = [Pull(asks[i].author_ids, asks[i].most - len(found[i]), oldest_ids[i]) for i in short]
    for i, older in zip(short, await _pull(sql, rest, [0] * len(rest)), strict=True):
        found[i] += older
    return found


async def _pull(sql: Sql, asks: Sequence[Pull], oldest_ids: Sequence[int]) -> list[list[int]]:
    if not asks:
        return []
    ends = accumulate(len(ask.author_ids) for ask in asks)
    stretches = [
        (end - len(ask.author_ids) + 1, end, oldest_id, ask.below_id, ask.most)
        for ask, end, oldest_id in zip(asks, ends, oldest_ids, strict=True)
    ]
    rows = await sql.fetch(_PULL, [id_ for ask in asks for id_ in ask.author_ids], *columns(stretches))
    return [row[0] for row in rows]
