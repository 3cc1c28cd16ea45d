"""SQL for notices. Every change keeps `accounts.unread` equal to the number of unread rows."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta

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
    return _delivered(rows)


async def unread_where(sql: Sql, condition: str, *args: object, after: int, limit: int) -> list[Delivered]:
    """Of any account, oldest first. The condition's parameters start at $3."""
    rows = await sql.fetch(
        f"""
        WITH found AS MATERIALIZED (SELECT account_id, id FROM notices WHERE NOT is_read AND {condition})
        SELECT id, created_at, is_read, {_NOTICE}
        FROM (SELECT * FROM found WHERE id > $1 ORDER BY id LIMIT $2) AS page JOIN notices USING (account_id, id)
        ORDER BY id
        """,
        after,
        limit,
        *args,
    )
    return _delivered(rows)


def _delivered(rows: list[Row]) -> list[Delivered]:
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


async def set_read(
    conn: Connection, account_id: int, ids: Collection[int], comment_ids: Collection[int], is_read: bool
) -> None:
    """Those with these ids, and the replies and mentions that are these comments."""
    changed = await conn.fetch(
        """
        UPDATE notices SET is_read = $4 WHERE account_id = $1 AND is_read <> $4 AND (
            id = ANY ($2::bigint[]) OR comment_id = ANY ($3::bigint[]) AND kind IN ('reply', 'mention')
        ) RETURNING account_id, true
        """,
        account_id,
        ids,
        comment_ids,
        is_read,
    )
    await _count_unread(conn, changed, -1 if is_read else 1)


async def dismiss(conn: Connection, delivered: Iterable[Delivered]) -> None:
    """Marks notices of any accounts as read."""
    if given := columns(sorted((each.notice.account_id, each.id) for each in delivered)):
        marked = await conn.fetch(
            """
            UPDATE notices SET is_read = true
            WHERE (account_id, id) IN (SELECT * FROM unnest($1::bigint[], $2::bigint[])) AND NOT is_read
            RETURNING account_id, true
            """,
            *given,
        )
        await _count_unread(conn, marked, -1)


async def unread_count(sql: Sql, account_id: int) -> int:
    count: int = await sql.fetchval("SELECT unread FROM accounts WHERE id = $1", account_id)
    return count


async def expire(conn: Connection, age: timedelta, limit: int) -> int:
    """Deletes some notices that are older than `age`, and returns how many."""
    return await _delete_some(conn, "created_at < now() - $2::interval", limit, age)


async def erase_some(conn: Connection, account_id: int, limit: int) -> int:
    """Deletes some of the notices to an account and of its follows and requests, and returns how many."""
    received = await _delete_some(conn, "account_id = $2", limit, account_id)
    return received or await _delete_some(conn, "actor_id = $2 AND post_id = 0", limit, account_id)


async def withdraw_in(conn: Connection, conversation_ids: Iterable[int]) -> None:
    """Deletes every notice about these conversations."""
    await _delete(conn, "conversation_id", "$1::bigint[]", ((id_,) for id_ in conversation_ids))


async def _delete_some(conn: Connection, condition: str, limit: int, value: object) -> int:
    rows = await conn.fetch(f"SELECT account_id, id FROM notices WHERE {condition} LIMIT $1", limit, value)
    await _delete(conn, "account_id, id", "$1::bigint[], $2::bigint[]", map(tuple, rows))
    return len(rows)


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
