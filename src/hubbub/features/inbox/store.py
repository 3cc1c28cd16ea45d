"""The inbox's own SQL."""

from collections.abc import Collection, Iterable
from datetime import datetime

from hubbub.infra.postgres import Connection, Row, Sql, columns

Pair = tuple[int, int]


async def first_announced(conn: Connection, item_ids: Collection[int]) -> set[int]:
    """Records these items, and returns those that were not yet on record."""
    rows = await conn.fetch(
        "INSERT INTO announced_items SELECT unnest($1::bigint[]) ON CONFLICT DO NOTHING RETURNING id",
        sorted(item_ids),
    )
    return {id_ for (id_,) in rows}


async def forget_announced(sql: Sql, below_id: int, limit: int) -> int:
    status = await sql.execute(
        "DELETE FROM announced_items WHERE id = ANY (ARRAY(SELECT id FROM announced_items WHERE id < $1 LIMIT $2))",
        below_id,
        limit,
    )
    return int(status.split()[-1])


async def set_muted(sql: Sql, account_id: int, post_id: int, muted: bool) -> None:
    await sql.execute(
        "INSERT INTO reply_mutes (account_id, post_id) VALUES ($1, $2) ON CONFLICT DO NOTHING"
        if muted
        else "DELETE FROM reply_mutes WHERE account_id = $1 AND post_id = $2",
        account_id,
        post_id,
    )


async def muted(sql: Sql, pairs: Iterable[Pair]) -> set[Pair]:
    """Those of the (account, post) pairs that are muted."""
    return {(row[0], row[1]) for row in await _matching(sql, "reply_mutes", "account_id, post_id", pairs)}


async def erase_mutes(conn: Connection, account_id: int) -> None:
    await conn.execute("DELETE FROM reply_mutes WHERE account_id = $1", account_id)


async def follows_pending(sql: Sql, pairs: Iterable[Pair]) -> dict[Pair, bool]:
    """For each (followed, follower) that exists, whether it awaits approval."""
    rows = await _matching(sql, "followers", "account_id, other_id", pairs, ", pending")
    return {(row[0], row[1]): row[2] for row in rows}


async def join_messages(sql: Sql, pairs: Iterable[Pair]) -> dict[Pair, str]:
    """For each (community, account) whose request is waiting, its message."""
    rows = await _matching(sql, "join_requests", "community_id, account_id", pairs, ", message")
    return {(row[0], row[1]): row[2] for row in rows}


async def join_requests_since(sql: Sql, since: datetime) -> list[Row]:
    query = "SELECT community_id, account_id, created_at FROM join_requests WHERE created_at > $1 ORDER BY 3"
    return await sql.fetch(query, since)


async def ids_of_names(sql: Sql, lower_cased: Collection[str]) -> dict[str, int]:
    if not lower_cased:
        return {}
    query = "SELECT name, account_id FROM account_names WHERE name = ANY ($1::text[])"
    return {row[0]: row[1] for row in await sql.fetch(query, lower_cased)}


async def _matching(sql: Sql, table: str, key: str, pairs: Iterable[Pair], also: str = "") -> list[Row]:
    if not (given := columns(set(pairs))):
        return []
    return await sql.fetch(
        f"SELECT {key}{also} FROM unnest($1::bigint[], $2::bigint[]) AS given ({key}) JOIN {table} USING ({key})",
        *given,
    )
