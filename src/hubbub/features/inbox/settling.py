"""Keeps hidden notices out of the unread count, by marking them as read.

An item's change arrives as an event. Blocks, filters, roles, follows and deletions all touch an account, so
one look at the accounts touched lately finds them all.
"""

from collections.abc import Collection, Sequence
from datetime import timedelta

from hubbub.features.access.standing import load_viewers
from hubbub.features.inbox import models, sending
from hubbub.features.inbox.visibility import entries_of
from hubbub.features.notices import store as notices
from hubbub.features.notices.models import Delivered
from hubbub.infra.postgres import Connection, columns
from hubbub.infra.stores import Stores

AT_ONCE = 1000
# A transaction may commit this long after the time that it wrote.
COMMIT_LAG = timedelta(seconds=3)

_TOUCHED = """
    SELECT id, unread > 0, state = 'deleted' OR attrs @> '{"private": true}' FROM accounts
    WHERE uncached_until > '-infinity' AND uncached_until > $1
"""
_SHUT = """
    SELECT CASE WHEN attrs @> '{"closed": true}' THEN -id ELSE id END FROM communities
    WHERE type = 'private' OR attrs @> '{"closed": true}'
"""
_ANSWERED = """
    kind = 'join_request' AND (account_id, id) IN (
        WITH asked (reader, notice, home, asker) AS MATERIALIZED (
            SELECT account_id, id, community_id, actor_id FROM notices WHERE NOT is_read AND kind = 'join_request'
        )
        SELECT reader, notice FROM asked EXCEPT
        SELECT reader, notice FROM asked JOIN join_requests r ON (r.community_id, r.account_id) = (home, asker)
    )
"""


async def hidden_about(stores: Stores, conn: Connection, refs: Collection[Sequence[int]]) -> list[Delivered]:
    about = "post_id <> 0 AND (post_id, comment_id) IN (SELECT * FROM unnest($3::bigint[], $4::bigint[]))"
    return await _hidden(stores, conn, about, *columns(refs)) if refs else []


async def watch(stores: Stores) -> None:
    """Catches up with what changed since the last look, however long ago that was."""
    async with stores.db.transaction() as conn:
        ((looked_at, was_shut),) = await conn.fetch(
            "UPDATE inbox_watch SET looked_at = now() WHERE single RETURNING old.looked_at, shut"
        )
        shut = {id_ for (id_,) in await conn.fetch(_SHUT)}
        if shut != set(was_shut):
            await conn.execute("UPDATE inbox_watch SET shut = $1 WHERE single", shut)
        touched = await conn.fetch(_TOUCHED, looked_at)
        hidden = await _hidden(stores, conn, _ANSWERED)
        if readers := [row[0] for row in touched if row[1]]:
            hidden += await _hidden(stores, conn, "account_id = ANY ($3::bigint[])", readers)
        if actors := [row[0] for row in touched]:
            by = "actor_id = ANY ($3::bigint[]) AND kind = ANY ($4::text[])"
            hidden += await _hidden(stores, conn, by, actors, models.ABOUT_PEOPLE)
        if places := [*map(abs, shut.difference(was_shut)), *(row[0] for row in touched if row[2])]:
            hidden += await _hidden(stores, conn, "community_id = ANY ($3::bigint[])", places)
        # Last, since these lock the readers' accounts until the commit.
        await notices.dismiss(conn, hidden)
        await sending.announce_join_requests(conn, looked_at - COMMIT_LAG)


async def _hidden(stores: Stores, conn: Connection, condition: str, *args: object) -> list[Delivered]:
    """Of the unread notices that meet the condition."""
    hidden, after = [], 0
    while unread := await notices.unread_where(conn, condition, *args, after=after, limit=AT_ONCE):
        readers = await load_viewers(conn, {each.notice.account_id for each in unread})
        shown = await entries_of(stores, readers, unread)
        hidden += [each for each, entry in zip(unread, shown, strict=True) if entry is None]
        if len(unread) < AT_ONCE:
            break
        after = unread[-1].id
    return hidden
