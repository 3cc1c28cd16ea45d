"""Comments that a rule filled from the item they answer. Each keeps a text without the quotes in its attrs."""

from collections.abc import Iterable

from hubbub.features.things.models import CHANGED, WRITTEN, Ref
from hubbub.infra.events import emit
from hubbub.infra.postgres import Connection

# Of an account's posts, and of its comments. A request cannot read more, so older ones wait until they are erased.
NEWEST_LOOKED_AT = 20_000


async def withdraw_all_of(conn: Connection, author_id: int) -> None:
    for table, ref in (("posts", "id AS post_id, 0 AS id"), ("comments", "post_id, id")):
        rows = await conn.fetch(
            f"""
            SELECT post_id, id FROM (
                SELECT {ref}, attrs FROM {table} t WHERE author_id = $1 ORDER BY t.id DESC LIMIT {NEWEST_LOOKED_AT}
            ) AS newest WHERE attrs ? 'quoted'
            """,
            author_id,
        )
        await withdraw(conn, map(Ref._make, rows))


async def withdraw(conn: Connection, hidden: Iterable[Ref]) -> None:
    """A hidden post takes the quotes out of its whole thread, since any of them may hold its title."""
    for ref in hidden:
        rows = await conn.fetch(
            """
            UPDATE comments SET version = version + 1, revision = revision + 1, attrs = attrs - 'unquoted',
                body = attrs -> 'unquoted' ->> 0, body_html = attrs -> 'unquoted' ->> 1
            WHERE post_id = $1 AND ($2::bigint = 0 OR parent_id = $2) AND attrs ? 'unquoted'
            RETURNING post_id, id
            """,
            *ref,
        )
        replies = [Ref(*row) for row in rows]
        await emit(conn, WRITTEN, replies)
        await emit(conn, CHANGED, replies)
