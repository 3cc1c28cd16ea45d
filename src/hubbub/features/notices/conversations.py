"""SQL for conversations with a community's moderators."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec.structs import astuple

from hubbub.features.notices.models import Conversation, Message
from hubbub.infra.postgres import Connection, Sql, columns

_CONVERSATION = ", ".join(Conversation.__struct_fields__)
_MESSAGE = ", ".join(Message.__struct_fields__)
_NEWEST = "(updated_at, id) < (coalesce($1::timestamptz, 'infinity'), $2) ORDER BY updated_at DESC, id DESC LIMIT $3"

# The time and id of the last conversation on the page before.
Position = tuple[datetime | None, int]


async def start(
    conn: Connection,
    community_id: int,
    member_id: int | None,
    subject: str,
    first: Message,
    about: Sequence[int] = (0, 0),
) -> None:
    """The conversation takes its first message's id. `about` is the item that it quotes, if any."""
    await conn.execute(
        """
        INSERT INTO conversations (community_id, id, member_id, subject, post_id, comment_id)
        VALUES ($1, $2, $3, $4, $5, $6)
        """,
        community_id,
        first.id,
        member_id,
        subject,
        *about,
    )
    await add(conn, community_id, first.id, first)


async def add(conn: Connection, community_id: int, conversation_id: int, message: Message) -> None:
    await conn.execute(
        f"""
        WITH opened AS (
            UPDATE conversations SET is_open = true, updated_at = statement_timestamp()
            WHERE community_id = $1 AND id = $2
        )
        INSERT INTO conversation_messages (community_id, conversation_id, {_MESSAGE})
        VALUES ($1, $2, $3, $4, $5, $6, $7)
        """,
        community_id,
        conversation_id,
        *astuple(message),
    )


async def set_open(conn: Connection, conversation: Conversation, is_open: bool) -> None:
    await conn.execute(
        "UPDATE conversations SET is_open = $3 WHERE community_id = $1 AND id = $2",
        conversation.community_id,
        conversation.id,
        is_open,
    )


async def find(sql: Sql, community_id: int, conversation_id: int) -> Conversation | None:
    row = await sql.fetchrow(
        f"SELECT {_CONVERSATION} FROM conversations WHERE community_id = $1 AND id = $2",
        community_id,
        conversation_id,
    )
    return Conversation(*row) if row else None


async def members_of(sql: Sql, keys: Iterable[tuple[int, int]]) -> dict[int, int | None]:
    """Each key is (community, conversation). Returns each conversation's member."""
    if not (given := columns(keys)):
        return {}
    rows = await sql.fetch(
        """
        SELECT id, member_id FROM unnest($1::bigint[], $2::bigint[]) AS given (community_id, id)
        JOIN conversations USING (community_id, id)
        """,
        *given,
    )
    return {row[0]: row[1] for row in rows}


async def messages(sql: Sql, conversation: Conversation) -> list[Message]:
    """Oldest first."""
    rows = await sql.fetch(
        f"""
        SELECT {_MESSAGE} FROM conversation_messages
        WHERE community_id = $1 AND conversation_id = $2 ORDER BY id
        """,
        conversation.community_id,
        conversation.id,
    )
    return [Message(*row) for row in rows]


async def of_community(
    sql: Sql, community_id: int, *, is_open: bool, before: Position, limit: int
) -> list[Conversation]:
    """Most lately active first."""
    query = (
        f"SELECT {_CONVERSATION} FROM conversations WHERE community_id = $4 AND is_open = $5 AND {_NEWEST}"
    )
    return [Conversation(*row) for row in await sql.fetch(query, *before, limit, community_id, is_open)]


async def of_member(sql: Sql, member_id: int, *, before: Position, limit: int) -> list[Conversation]:
    """Most lately active first."""
    query = f"SELECT {_CONVERSATION} FROM conversations WHERE member_id = $4 AND {_NEWEST}"
    return [Conversation(*row) for row in await sql.fetch(query, *before, limit, member_id)]


async def delete_about(conn: Connection, refs: Iterable[Sequence[int]]) -> None:
    """Deletes the conversations that rules began about these items, since they may quote them."""
    if given := columns(refs):
        await conn.execute(
            """
            WITH gone AS (
                DELETE FROM conversations WHERE post_id <> 0
                    AND (post_id, comment_id) IN (SELECT * FROM unnest($1::bigint[], $2::bigint[]))
                RETURNING community_id, id
            )
            DELETE FROM conversation_messages WHERE (community_id, conversation_id) IN (SELECT * FROM gone)
            """,
            *given,
        )


async def first_messages(sql: Sql, conversation_ids: Sequence[int], author_id: int) -> dict[int, Message]:
    """Of those that this account began, by conversation."""
    rows = await sql.fetch(
        f"""
        SELECT {_MESSAGE} FROM conversation_messages
        WHERE author_id = $2 AND id = conversation_id AND id = ANY ($1::bigint[])
        """,
        conversation_ids,
        author_id,
    )
    return {row[0]: Message(*row) for row in rows}
