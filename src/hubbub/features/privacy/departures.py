"""Clears up after a deleted account, in steps short enough to hold nobody up.

An event carries the step to take next and commits with the step before, so a crash loses no progress.
"""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from hubbub.core.ids import MAX_ID
from hubbub.features.accounts import erasure as accounts
from hubbub.features.communities import erasure as communities
from hubbub.features.inbox import store as inbox
from hubbub.features.media.purge import purge_account
from hubbub.features.membership import erasure as membership
from hubbub.features.moderation import erasure as moderation
from hubbub.features.modlog import erasure as modlog
from hubbub.features.notices import erasure as conversations
from hubbub.features.notices import store as notices
from hubbub.features.preferences import forgetting
from hubbub.features.preferences.following import end_follows
from hubbub.features.privacy import retention
from hubbub.features.things import changes
from hubbub.features.things.models import Ref
from hubbub.features.trust import networks
from hubbub.infra import cdn
from hubbub.infra.events import Batch, emit
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores

DEPARTING = "account_departing"  # (account, 1 if its content goes too, step, the id to go on below)
AT_ONCE = 200
# Between batches of items, so that their events flood no other queue.
PAUSE_SECONDS = 0.05
SECOND_PASS_AFTER = timedelta(minutes=10)


class Departure(NamedTuple):
    stores: Stores
    conn: Connection
    account_id: int
    with_content: bool
    below: int


# Returns the `below` with which to take it again, or 0 when it is done.
Step = Callable[[Departure], Awaitable[int]]


async def begin(conn: Connection, account_id: int, with_content: bool) -> None:
    await conn.execute(
        "INSERT INTO departures (account_id, with_content) VALUES ($1, $2) ON CONFLICT DO NOTHING",
        account_id,
        with_content,
    )
    await cdn.withdraw_community(conn, account_id)
    await _start(conn, account_id, with_content)


async def go_over_again(stores: Stores) -> None:
    async with stores.db.transaction() as conn:
        query = (
            "DELETE FROM departures WHERE left_at < now() - $1::interval RETURNING account_id, with_content"
        )
        for account_id, with_content in await conn.fetch(query, SECOND_PASS_AFTER):
            await _start(conn, account_id, with_content)


async def _start(conn: Connection, account_id: int, with_content: bool) -> None:
    await emit(conn, DEPARTING, [(account_id, int(with_content), 0, MAX_ID)])


async def take_steps(batch: Batch) -> None:
    for account_id, with_content, step, below in batch.of(DEPARTING):
        departure = Departure(batch.stores, batch.conn, account_id, bool(with_content), below)
        if again := await _STEPS[step](departure):
            await emit(batch.conn, DEPARTING, [(account_id, with_content, step, again)])
        elif step + 1 < len(_STEPS):
            await emit(batch.conn, DEPARTING, [(account_id, with_content, step + 1, MAX_ID)])


async def _items(table: str, ref: str, departure: Departure) -> int:
    """Newest first. What is on its profile goes in any case, since the profile does."""
    _, conn, account_id, with_content, below = departure
    if below != MAX_ID:
        await asyncio.sleep(PAUSE_SECONDS)
    rows = await conn.fetch(
        f"""
        SELECT {ref}, $4 OR community_id = $1 OR state = 'deleted', attrs ->> 'author_flair' IS NOT NULL
        FROM {table} WHERE author_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3
        """,
        account_id,
        below,
        AT_ONCE,
        with_content,
    )
    await retention.purge(conn, [Ref(*row[:2]) for row in rows if row[2]])
    flaired = [Ref(*row[:2]) for row in rows if row[3] and not row[2]]
    await changes.update_attrs(conn, flaired, author_flair=None)
    return Ref(*rows[-1][:2]).id if len(rows) == AT_ONCE else 0


async def _end_some_follows(conn: Connection, account_id: int, limit: int) -> int:
    rows = await conn.fetch(
        """
        (SELECT account_id, other_id FROM following WHERE account_id = $1 LIMIT $2)
        UNION ALL (SELECT other_id, account_id FROM followers WHERE account_id = $1 LIMIT $2)
        """,
        account_id,
        limit,
    )
    if rows:
        await end_follows(conn, [(row[0], row[1]) for row in rows])
    return len(rows)


async def _until_none_left(
    take: Callable[[Connection, int, int], Awaitable[int]], departure: Departure
) -> int:
    return departure.below if await take(departure.conn, departure.account_id, AT_ONCE) else 0


async def _moderators_messages(departure: Departure) -> int:
    return await _until_none_left(conversations.erase_messages, departure) if departure.with_content else 0


async def _uploads(departure: Departure) -> int:
    await purge_account(departure.stores, departure.account_id, keep_posts=not departure.with_content)
    return 0


async def _small_tables(departure: Departure) -> int:
    for erase in (
        forgetting.forget,
        communities.erase_standing,
        membership.erase_requests,
        moderation.erase_account,
        modlog.erase_flair,
        inbox.erase_mutes,
        networks.forget,
        accounts.erase_rest,
    ):
        await erase(departure.conn, departure.account_id)
    return 0


# Waiting events name a step by its place, so a new one goes at the end.
_STEPS: tuple[Step, ...] = (
    partial(_items, "posts", "id, 0::bigint"),
    partial(_items, "comments", "post_id, id"),
    partial(_until_none_left, _end_some_follows),
    partial(_until_none_left, communities.leave_some),
    partial(_until_none_left, conversations.erase_conversations),
    _moderators_messages,
    partial(_until_none_left, notices.erase_some),
    _small_tables,
    _uploads,
)
