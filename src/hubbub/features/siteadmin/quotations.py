"""Erases what others wrote about an item and may have copied from it."""

from hubbub.features.moderation import bot
from hubbub.features.notices import conversations
from hubbub.features.notices import store as notices
from hubbub.features.things import erasure
from hubbub.features.things.models import Ref, Thing
from hubbub.infra.postgres import Connection


async def erase(conn: Connection, thing: Thing) -> None:
    """Rules fill their replies, messages and reasons from the item's text. Members' own replies stay."""
    ref = thing.ref
    await notices.withdraw_about(conn, [ref])
    await conversations.delete_about(conn, [ref])
    replies = await conn.fetch(
        """
        SELECT post_id, id FROM comments WHERE post_id = $1 AND coalesce(parent_id, 0) = $2
            AND author_id = (SELECT account_id FROM account_names WHERE name = lower($3))
        """,
        *ref,
        bot.NAME,
    )
    await erasure.erase(conn, [Ref(*row) for row in replies])
    await conn.execute(
        """
        WITH reported AS (UPDATE reports SET reason = '' WHERE post_id = $1 AND comment_id = $2),
        held AS (UPDATE reviews SET held_for = '' WHERE community_id = $3 AND post_id = $1 AND comment_id = $2)
        UPDATE mod_log SET reason = '' WHERE community_id = $3 AND post_id = $1 AND coalesce(comment_id, 0) = $2
        """,
        *ref,
        thing.community_id,
    )
