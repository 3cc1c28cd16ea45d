"""Sends new posts to followers' inboxes.

An audience of up to one stretch is served at once. A larger one goes to a queue of its own, a stretch at a
time and then to the back of that queue, so it holds up neither small authors nor other large ones.
"""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence

from hubbub.core.ids import BACKDATED_SERIALS, first_id_at
from hubbub.features.accounts import follows
from hubbub.features.feeds import celebrities, pushing, timelines
from hubbub.features.things.models import CHANGED
from hubbub.infra.events import Batch, emit
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores

# (author, post, the last follower served).
CONTINUED = "fanout_continued"
STRETCH = 1000

Posts = Mapping[int, Sequence[int]]  # By author.


async def fan_out(batch: Batch) -> None:
    stores, conn = batch.stores, batch.conn
    post_ids = {post_id for post_id, comment_id in batch.of(CHANGED) if not comment_id}
    if new := await _claim(conn, [id_ for id_ in post_ids if not id_ & BACKDATED_SERIALS]):
        await _send(stores, conn, new)
    if backdated := await _authors_of_added(conn, [id_ for id_ in post_ids if id_ & BACKDATED_SERIALS]):
        # Old posts are never pushed, however many arrive. Lists that lack them are rebuilt when next read.
        await timelines.drop(stores, backdated)
        if any(counts.followers for counts in (await follows.counts_of(conn, backdated)).values()):
            await pushing.outdate_inboxes(conn)
    if forgotten := [event[0] for event in batch.of(follows.FORGOTTEN)]:
        await celebrities.forget(conn, forgotten)
        await timelines.drop(stores, forgotten)


async def continue_fanouts(batch: Batch) -> None:
    for author_id, post_id, after_id in batch.of(CONTINUED):
        followers = await follows.followers_after(batch.conn, author_id, after_id, STRETCH)
        await timelines.push(batch.stores, "inbox", dict.fromkeys(followers, (post_id,)))
        if len(followers) == STRETCH:
            await emit(batch.conn, CONTINUED, [(author_id, post_id, followers[-1])])


async def expire(stores: Stores) -> None:
    await stores.db.execute("DELETE FROM fanouts WHERE post_id < $1", _oldest_pushed_id())
    await stores.db.execute("DELETE FROM celebrities WHERE pulled_until < now()")


async def _send(stores: Stores, conn: Connection, posts: Posts) -> None:
    await timelines.push(stores, "posts", posts)
    counts = await follows.counts_of(conn, list(posts))
    audience = {author_id: count.followers for author_id, count in counts.items()}
    famous = await celebrities.decide(conn, audience, stores.settings.celebrity_threshold)
    pushed = [author_id for author_id, size in audience.items() if size and author_id not in famous]
    inboxes: defaultdict[int, list[int]] = defaultdict(list)
    small = [author_id for author_id in pushed if audience[author_id] <= STRETCH]
    for author_id, followers in (await follows.followers_of(conn, small)).items():
        for follower_id in followers:
            inboxes[follower_id] += posts[author_id]
    await timelines.push(stores, "inbox", inboxes)
    large = [author_id for author_id in pushed if audience[author_id] > STRETCH]
    await emit(conn, CONTINUED, [(id_, post_id, 0) for id_ in large for post_id in posts[id_]])


async def _claim(conn: Connection, post_ids: list[int]) -> Posts:
    """Those that are listed for the first time."""
    if not post_ids:
        return {}
    rows = await conn.fetch(
        """
        WITH ready AS (
            SELECT id, author_id FROM posts
            WHERE id = ANY ($1::bigint[]) AND listed AND author_id IS NOT NULL
        ), claimed AS (
            INSERT INTO fanouts SELECT id FROM ready WHERE id >= $2 ORDER BY id
            ON CONFLICT DO NOTHING RETURNING post_id AS id
        )
        SELECT author_id, array_agg(id) FROM ready JOIN claimed USING (id) GROUP BY author_id
        """,
        post_ids,
        _oldest_pushed_id(),
    )
    return {row[0]: row[1] for row in rows}


async def _authors_of_added(conn: Connection, post_ids: list[int]) -> list[int]:
    """A row that was never updated has only just been added."""
    if not post_ids:
        return []
    rows = await conn.fetch(
        """
        SELECT DISTINCT author_id FROM posts
        WHERE id = ANY ($1::bigint[]) AND version = 1 AND author_id IS NOT NULL
        """,
        post_ids,
    )
    return [row[0] for row in rows]


def _oldest_pushed_id() -> int:
    return first_id_at(time.time() - timelines.OUTLIVED_SECONDS)
