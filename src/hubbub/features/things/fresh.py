"""New items that shared lists may not hold yet. Their author's pages add them from here.

A row lasts until every consumer that places the item has done so, however long the worker is away, and
then until the copies made before that have expired.
"""

from collections.abc import Collection

from hubbub.infra.postgres import Connection, Sql, Write, columns

LISTINGS = 1
THREADS = 2
# Longer than a process keeps a list, a tree or a shared page.
LINGER_SECONDS = 3.0


def added(items: Collection[tuple[int, int, int]]) -> Write:
    """Each item is (author, post, comment)."""
    return Write(
        """
        INSERT INTO fresh_items (account_id, post_id, comment_id, awaits)
        SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::smallint[])
        """,
        columns((*item, LISTINGS | THREADS if item[2] else LISTINGS) for item in items),
    )


async def placed(conn: Connection, consumer: int, items: Collection[tuple[int, int, int]]) -> None:
    """Each item is (author, post, comment), and has been screened and written to the consumer's structure."""
    if items:
        await conn.execute(
            """
            UPDATE fresh_items f SET awaits = awaits & ~$1::smallint, expires_at = greatest(
                statement_timestamp() + make_interval(secs => $2), CASE WHEN awaits <> $1 THEN expires_at END
            )
            FROM unnest($3::bigint[], $4::bigint[], $5::bigint[]) AS item (account_id, post_id, comment_id)
            WHERE (f.account_id, f.post_id, f.comment_id) = (item.account_id, item.post_id, item.comment_id)
                AND awaits & $1 <> 0 AND on_shards_of(f.account_id, $3::bigint[])
            """,
            consumer,
            LINGER_SECONDS,
            *columns(sorted(items)),
        )


async def expire(sql: Sql) -> None:
    await sql.execute("DELETE FROM fresh_items WHERE expires_at < now()")
