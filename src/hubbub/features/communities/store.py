"""SQL for communities and subscriptions."""

from collections.abc import Collection

from hubbub.core.attrs import AttrsReader, to_json
from hubbub.core.ids import time_of
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.names import reserve
from hubbub.features.accounts.rules import name_key
from hubbub.features.communities.models import Community, CommunityAttrs, CommunityType
from hubbub.infra import cdn
from hubbub.infra.postgres import Connection, Row, Sql

_COLUMNS = "c.id, c.name, c.type, c.members, c.created_at, c.attrs, c.version"
_read_attrs = AttrsReader(CommunityAttrs)


def _community(row: Row) -> Community:
    id_, name, kind, members, created_at, attrs, version = row
    return Community(id_, name, kind, members, created_at, _read_attrs(attrs), version)


async def by_ids(sql: Sql, ids: Collection[int]) -> dict[int, Community]:
    """Profiles are found too."""
    if not ids:
        return {}
    rows = await sql.fetch(f"SELECT {_COLUMNS} FROM communities c WHERE id = ANY ($1::bigint[])", ids)
    found = {row[0]: _community(row) for row in rows}
    if len(found) < len(ids):
        owners = await accounts.by_ids(sql, [id_ for id_ in ids if id_ not in found])
        found |= {id_: Community.profile_of(account) for id_, account in owners.items()}
    return found


async def by_names(sql: Sql, names: Collection[str]) -> dict[str, Community]:
    """Keyed by `name_key`."""
    rows = await sql.fetch(
        f"""
        SELECT {_COLUMNS} FROM community_names n JOIN communities c ON c.id = n.community_id
        WHERE n.name = ANY ($1::text[])
        """,
        [name_key(name) for name in names],
    )
    return {name_key(row["name"]): _community(row) for row in rows}


async def find(sql: Sql, name: str) -> Community | None:
    return (await by_names(sql, [name])).get(name_key(name))


async def largest(sql: Sql, *, below: tuple[int, int], words: str, limit: int) -> list[Community]:
    """By (members, id), falling. With `words`, only those whose name, title or description holds them."""
    rows = await sql.fetch(
        f"""
        SELECT {_COLUMNS} FROM communities c
        WHERE (members, id) < ($1, $2) AND ($3 = '' OR strpos(
            lower(concat_ws(' ', name, attrs ->> 'title', attrs ->> 'description')), lower($3)
        ) > 0)
        ORDER BY members DESC, id DESC LIMIT $4
        """,
        *below,
        words,
        limit,
    )
    return [_community(row) for row in rows]


async def insert(
    conn: Connection, community_id: int, name: str, kind: CommunityType, **attrs: object
) -> None:
    await reserve(conn, "community", name, community_id)
    await conn.execute(
        "INSERT INTO communities (id, name, type, created_at, attrs) VALUES ($1, $2, $3, $4, $5)",
        community_id,
        name,
        kind,
        time_of(community_id),
        to_json(attrs),
    )


async def locked(conn: Connection, community_id: int) -> Community:
    """For a change that builds on the present settings. It must not be a profile."""
    (row,) = await conn.fetch(f"SELECT {_COLUMNS} FROM communities c WHERE id = $1 FOR UPDATE", community_id)
    return _community(row)


async def update_attrs(conn: Connection, community_id: int, **changes: object) -> None:
    await _update(conn, community_id, "attrs = attrs || $2::jsonb", to_json(changes))


async def set_type(conn: Connection, community_id: int, kind: CommunityType) -> None:
    await _update(conn, community_id, "type = $2", kind)
    if kind == "private":
        await cdn.withdraw_community(conn, community_id)


async def set_subscribed(conn: Connection, account_id: int, community_id: int, subscribed: bool) -> None:
    change = (
        "INSERT INTO subscriptions (account_id, community_id) VALUES ($1, $2) ON CONFLICT DO NOTHING"
        if subscribed
        else "DELETE FROM subscriptions WHERE account_id = $1 AND community_id = $2"
    )
    if await conn.fetchval(f"{change} RETURNING true", account_id, community_id):
        await accounts.touch(conn, account_id)
        await add_members(conn, community_id, 1 if subscribed else -1)


async def add_members(conn: Connection, community_id: int, more: int) -> None:
    await _update(conn, community_id, "members = members + $2", more)


async def _update(conn: Connection, community_id: int, assignment: str, value: object) -> None:
    query = f"UPDATE communities SET {assignment}, version = version + 1 WHERE id = $1"
    await conn.execute(query, community_id, value)
