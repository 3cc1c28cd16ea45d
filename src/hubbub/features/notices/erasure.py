"""Erases a deleted account's part in conversations, a batch at a time. Each function returns how many it took."""

from hubbub.features.notices import store
from hubbub.infra.postgres import Connection


async def erase_conversations(conn: Connection, member_id: int, limit: int) -> int:
    """Those that the account began go whole, since the answers are about it too."""
    rows = await conn.fetch(
        """
        WITH gone AS (
            DELETE FROM conversations WHERE (community_id, id) IN (
                SELECT community_id, id FROM conversations WHERE member_id = $1 LIMIT $2
            ) RETURNING community_id, id
        ), emptied AS (
            DELETE FROM conversation_messages WHERE (community_id, conversation_id) IN (SELECT * FROM gone)
        )
        SELECT id FROM gone
        """,
        member_id,
        limit,
    )
    await store.withdraw_in(conn, [id_ for (id_,) in rows])
    return len(rows)


async def erase_messages(conn: Connection, author_id: int, limit: int) -> int:
    """What it wrote as a moderator, in other people's conversations."""
    rows = await conn.fetch(
        """
        UPDATE conversation_messages SET author_id = NULL, body = '[deleted]', body_html = '<p>[deleted]</p>'
        WHERE (community_id, conversation_id, id) IN (
            SELECT community_id, conversation_id, id FROM conversation_messages WHERE author_id = $1 LIMIT $2
        ) RETURNING conversation_id
        """,
        author_id,
        limit,
    )
    await store.withdraw_in(conn, {id_ for (id_,) in rows})
    return len(rows)
