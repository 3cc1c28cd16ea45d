"""SQL that finds accounts for admins."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from hubbub.features.accounts.models import AccountState
from hubbub.features.accounts.rules import name_key
from hubbub.infra.postgres import Connection, Sql

Group = Literal["active", "pending", "suspended", "admins"]


class Standing(NamedTuple):
    id: int
    name: str
    state: AccountState
    is_admin: bool


async def ids_of(sql: Sql, usernames: Collection[str]) -> list[int]:
    query = "SELECT account_id FROM account_names WHERE name = ANY ($1::text[])"
    return [id_ for (id_,) in await sql.fetch(query, [name_key(name) for name in usernames])]


async def lock(conn: Connection, ids: Collection[int]) -> list[Standing]:
    rows = await conn.fetchmany(
        "SELECT id, name, state, is_admin FROM accounts WHERE id = $1 FOR NO KEY UPDATE",
        [(id_,) for id_ in sorted(set(ids))],
    )
    return [Standing(*row) for row in rows]


async def newest(sql: Sql, group: Group, *, before: int, limit: int) -> list[int]:
    among = "is_admin AND $3 = 'admins'" if group == "admins" else "state = $3"
    query = f"SELECT id FROM accounts WHERE {among} AND id < $1 ORDER BY id DESC LIMIT $2"
    return [id_ for (id_,) in await sql.fetch(query, before, limit, group)]


async def named_like(sql: Sql, prefix: str, limit: int) -> list[int]:
    # Names are ASCII, and every character allowed in one sorts before the tilde.
    query = (
        "SELECT account_id FROM account_names WHERE name >= $1 AND name < $1 || '~' ORDER BY name LIMIT $2"
    )
    key = name_key(prefix)
    return [id_ for (id_,) in await sql.fetch(query, key, limit)] if key else []


async def sweepable(
    sql: Sql, id_range: tuple[int, int], invite: int | None, among: Collection[int] | None, limit: int
) -> list[int]:
    """Members, never admins, newest first."""
    conditions = ["id >= $1 AND id < $2 AND NOT is_admin AND state IN ('active', 'pending', 'suspended')"]
    values: list[object] = [*id_range, limit]
    if invite is not None:
        values.append(invite)
        conditions.append(f"attrs ? 'invite' AND (attrs ->> 'invite')::bigint = ${len(values)}")
    if among is not None:
        values.append(among)
        conditions.append(f"id = ANY (${len(values)}::bigint[])")
    query = f"SELECT id FROM accounts WHERE {' AND '.join(conditions)} ORDER BY id DESC LIMIT $3"
    return [id_ for (id_,) in await sql.fetch(query, *values)]
