"""What feed readers and crawlers are told. Always as a visitor sees it."""

import time
from datetime import datetime
from typing import NamedTuple

from hubbub.core.ids import MAX_ID, TIME_SHIFT
from hubbub.features.access import gate
from hubbub.features.access.viewer import VISITOR
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card
from hubbub.features.communities import store as communities
from hubbub.features.things import store as things
from hubbub.features.things.models import Thing
from hubbub.infra.stores import Stores

# A thread's feed looks at this many of its newest comments, however few of them are visible.
COMMENTS_LOOKED_AT = 500
POSTS_A_FILE = 1000
MAX_FILES = 1000
MAX_COMMUNITIES = 2000
STARTS_SECONDS = 600
LAST_TICK = MAX_ID >> TIME_SHIFT


class Address(NamedTuple):
    path: str
    changed_at: datetime | None = None


async def newest_comments(stores: Stores, post_id: int, count: int) -> list[Card[Thing]]:
    rows = await stores.db.fetch(
        "SELECT post_id, id FROM comments WHERE post_id = $1 ORDER BY id DESC LIMIT $2",
        post_id,
        COMMENTS_LOOKED_AT,
    )
    return await cards.first_listed(stores, VISITOR, [tuple(row) for row in rows], count)


async def community_addresses(stores: Stores) -> list[Address]:
    found = await communities.largest(stores.db, below=(2**31 - 1, MAX_ID), words="", limit=MAX_COMMUNITIES)
    return [Address(each.path) for each in found if gate.can_read(VISITOR, each)]


async def post_addresses(stores: Stores, start: int, end: int) -> list[Address]:
    """Between two ticks. There is room for a file that has grown since its bounds were set."""
    async with stores.db.connection() as conn:
        rows = await conn.fetch(
            "SELECT id, 0 FROM posts WHERE id >= $1 AND id < $2 ORDER BY id LIMIT $3",
            start << TIME_SHIFT,
            end << TIME_SHIFT,
            2 * POSTS_A_FILE,
        )
        # Not as cards, which would load every body and push the pages that people read out of their cache.
        posts = await things.load(conn, map(tuple, rows), with_text=False)
        homes = await communities.by_ids(conn, {post.community_id for post in posts.values()})
    return [
        Address(Card(post, home, None, {}).permalink, post.edited_at or post.created_at)
        for _, post in sorted(posts.items())
        if (home := homes.get(post.community_id)) and gate.can_list(VISITOR, post, home)
    ]


class PostFiles:
    """Cuts the newest posts into stretches of time. Counted from the oldest, their bounds stay the same."""

    def __init__(self, stores: Stores) -> None:
        self._db = stores.db
        self._starts: list[int] = []
        self._good_until = 0.0

    async def bounds(self) -> list[tuple[int, int]]:
        if len(self._starts) <= 1 or time.monotonic() > self._good_until:
            rows = await self._db.fetch(
                f"""
                SELECT DISTINCT id >> {TIME_SHIFT} FROM (
                    SELECT id, row_number() OVER (ORDER BY id) AS place
                    FROM (SELECT id FROM posts ORDER BY id DESC LIMIT {POSTS_A_FILE * MAX_FILES}) AS newest
                ) AS placed WHERE place % {POSTS_A_FILE} = 1 ORDER BY 1
                """
            )
            self._starts = [tick for (tick,) in rows] or [0]
            if len(rows) < MAX_FILES:
                self._starts[0] = 0
            self._good_until = time.monotonic() + STARTS_SECONDS
        return list(zip(self._starts, [*self._starts[1:], LAST_TICK], strict=True))
