"""SQL for filters, saves, custom feeds and access to private profiles."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Literal

from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.follows import Pair
from hubbub.features.things.models import Ref
from hubbub.infra.postgres import Connection, Row, Sql, columns

FilterKind = Literal["account", "community", "post"]


async def has_filter(sql: Sql, account_id: int, kind: FilterKind, target_id: int) -> bool:
    return bool(
        await sql.fetchval(
            "SELECT true FROM filters WHERE (account_id, kind, target_id) = ($1, $2, $3)",
            account_id,
            kind,
            target_id,
        )
    )


async def add_filter(conn: Connection, account_id: int, kind: FilterKind, target_id: int) -> int:
    """Returns how many of that kind the account now has."""
    await accounts.touch(conn, account_id)
    await conn.execute(
        "INSERT INTO filters (account_id, kind, target_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        account_id,
        kind,
        target_id,
    )
    count: int = await conn.fetchval(
        "SELECT count(*) FROM filters WHERE (account_id, kind) = ($1, $2)", account_id, kind
    )
    return count


async def remove_filters(
    conn: Connection, account_id: int, kind: FilterKind, target_ids: Collection[int]
) -> None:
    await accounts.touch(conn, account_id)
    await conn.execute(
        "DELETE FROM filters WHERE (account_id, kind) = ($1, $2) AND target_id = ANY ($3::bigint[])",
        account_id,
        kind,
        target_ids,
    )


async def hidden_posts(sql: Sql, account_id: int, below: tuple[datetime, int], limit: int) -> list[Row]:
    """(when, post, post, 0), as `saved` gives them."""
    return await sql.fetch(
        """
        SELECT created_at, target_id, target_id, 0 FROM filters
        WHERE (account_id, kind) = ($1, 'post') AND (created_at, target_id) < ($2, $3)
        ORDER BY created_at DESC, target_id DESC LIMIT $4
        """,
        account_id,
        *below,
        limit,
    )


async def add_save(conn: Connection, account_id: int, ref: Ref) -> int:
    """Returns how many the account now has."""
    await conn.execute(
        "INSERT INTO saves (account_id, post_id, comment_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        account_id,
        *ref,
    )
    count: int = await conn.fetchval("SELECT count(*) FROM saves WHERE account_id = $1", account_id)
    return count


async def remove_save(sql: Sql, account_id: int, ref: Ref) -> None:
    await sql.execute(
        "DELETE FROM saves WHERE (account_id, post_id, comment_id) = ($1, $2, $3)", account_id, *ref
    )


async def saved(sql: Sql, account_id: int, below: tuple[datetime, int], limit: int) -> list[Row]:
    """(when, item, post, comment), newest first."""
    item = "CASE comment_id WHEN 0 THEN post_id ELSE comment_id END"
    return await sql.fetch(
        f"""
        SELECT created_at, {item}, post_id, comment_id FROM saves
        WHERE account_id = $1 AND created_at <= $2 AND (created_at, {item}) < ($2, $3)
        ORDER BY 1 DESC, 2 DESC LIMIT $4
        """,
        account_id,
        *below,
        limit,
    )


async def custom_feeds(sql: Sql, account_id: int) -> dict[str, list[int]]:
    rows = await sql.fetch(
        "SELECT name, community_ids FROM custom_feeds WHERE account_id = $1 ORDER BY name", account_id
    )
    return {row[0]: row[1] for row in rows}


async def put_custom_feed(conn: Connection, account_id: int, name: str, community_ids: Sequence[int]) -> None:
    await conn.execute(
        """
        INSERT INTO custom_feeds (account_id, name, community_ids) VALUES ($1, $2, $3)
        ON CONFLICT (account_id, name) DO UPDATE SET community_ids = excluded.community_ids
        """,
        account_id,
        name,
        community_ids,
    )


async def remove_custom_feed(sql: Sql, account_id: int, name: str) -> None:
    await sql.execute("DELETE FROM custom_feeds WHERE (account_id, name) = ($1, $2)", account_id, name)


async def admit(conn: Connection, profile_id: int, follower_ids: Collection[int]) -> None:
    await conn.execute(
        """
        INSERT INTO roles (account_id, community_id, role) SELECT unnest($1::bigint[]), $2, 'approved'
        ON CONFLICT DO NOTHING
        """,
        follower_ids,
        profile_id,
    )
    await accounts.touch(conn, *follower_ids)


async def shut_out(conn: Connection, pairs: Collection[Pair]) -> None:
    if pairs:
        rows = await conn.fetch(
            """
            DELETE FROM roles USING unnest($1::bigint[], $2::bigint[]) AS pair (follower, profile)
            WHERE (account_id, community_id, role) = (follower, profile, 'approved') RETURNING account_id
            """,
            *columns(pairs),
        )
        await accounts.touch(conn, *(row[0] for row in rows))


async def erase(conn: Connection, account_id: int) -> None:
    for table in ("filters", "saves", "custom_feeds"):
        await conn.execute(f"DELETE FROM {table} WHERE account_id = $1", account_id)
