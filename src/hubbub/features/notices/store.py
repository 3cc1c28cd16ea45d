"""SQL for notices. Every change keeps `accounts.unread` equal to the number of unread rows."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import astuple

from hubbub.core.ids import MAX_ID
from hubbub.features.notices.models import Delivered, Notice
from hubbub.infra.postgres import Connection, Row, Sql, columns

_NOTICE = ", ".join(Notice.__struct_fields__)


async def send(conn: Connection, notices: Iterable[Notice]) -> None:
    if given := columns(map(astuple, notices)):
        added = await conn.fetch(
            f"""
            INSERT INTO notices ({_NOTICE}) SELECT * FROM unnest(
                $1::bigint[], $2::text[], $3::text[], $4::text[], $5::bigint[], $6::bigint[],
                $7::bigint[], $8::bigint[], $9::bigint[], $10::text[]
            ) ON CONFLICT (account_id, key) DO NOTHING RETURNING account_id, true
            """,
            *given,
        )
        await _count_unread(conn, added, 1)


async def newest(
    sql: Sql, account_id: int, *, before: int = MAX_ID, limit: int, unread_only: bool = False
) -> list[Delivered]:
    rows = await sql.fetch(
        f"""
        SELECT id, created_at, is_read, {_NOTICE} FROM notices
        WHERE account_id = $1 AND id < $2 {"AND NOT is_read" if unread_only else ""} ORDER BY id DESC LIMIT $3
        """,
        account_id,
        before,
        limit,
    )
    return [Delivered(id_, created_at, is_read, Notice(*rest)) for id_, created_at, is_read, *rest in rows]


async def mark_read(
    conn: Connection,
    account_id: int,
    ids: Collection[int] | None = None,
    *,
    conversation_id: int | None = None,
) -> None:
    """Those with these ids, or those about one conversation, or else all."""
    marked = await conn.fetch(
        """
        UPDATE notices SET is_read = true WHERE account_id = $1 AND NOT is_read
            AND ($2::bigint[] IS NULL OR id = ANY ($2)) AND ($3::bigint IS NULL OR conversation_id = $3)
        RETURNING account_id, true
        """,
        account_id,
        ids,
        conversation_id,
    )
    await _count_unread(conn, marked, -1)


async def withdraw(conn: Connection, keys: Iterable[tuple[int, str]]) -> None:
    """Deletes the notice of each (account, key)."""
    await _delete(conn, "account_id, key", "$1::bigint[], $2::text[]", keys)


async def withdraw_about(conn: Connection, refs: Iterable[Sequence[int]]) -> None:
    """Deletes every notice about these items, each (post, comment)."""
    await _delete(conn, "post_id, comment_id", "$1::bigint[], $2::bigint[]", refs, "AND n.post_id <> 0")


async def _delete(
    conn: Connection, names: str, arrays: str, rows: Iterable[Sequence[object]], also: str = ""
) -> None:
    if given := columns(rows):
        deleted = await conn.fetch(
            f"""
            DELETE FROM notices n WHERE ({names}) IN (SELECT * FROM unnest({arrays})) {also}
            RETURNING account_id, NOT is_read
            """,
            *given,
        )
        await _count_unread(conn, deleted, -1)


async def _count_unread(conn: Connection, rows: list[Row], sign: int) -> None:
    """Each row is (account, whether it counts)."""
    counts = Counter(account_id for account_id, counted in rows if counted)
    if counts:
        await conn.execute(
            """
            UPDATE accounts a SET unread = greatest(unread + more, 0)
            FROM unnest($1::bigint[], $2::int[]) AS change (id, more) WHERE a.id = change.id
            """,
            *columns(sorted((account_id, sign * count) for account_id, count in counts.items())),
        )
