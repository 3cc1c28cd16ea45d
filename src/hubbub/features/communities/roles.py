"""SQL for roles: moderators, approved members and bans."""

from collections.abc import Collection
from datetime import datetime
from itertools import groupby
from operator import itemgetter

from hubbub.core.attrs import to_json
from hubbub.features.accounts import store as accounts
from hubbub.features.communities.models import Role, RoleHolder
from hubbub.infra.postgres import Connection, Sql, columns


async def grant(
    conn: Connection,
    account_id: int,
    community_id: int,
    role: Role,
    *,
    until: datetime | None = None,
    **attrs: object,
) -> bool:
    """Returns whether the role is new. Granting it again keeps its seniority."""
    is_new = await conn.fetchval(
        """
        INSERT INTO roles (account_id, community_id, role, expires_at, attrs) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (account_id, community_id, role) DO UPDATE
        SET expires_at = excluded.expires_at, attrs = roles.attrs || excluded.attrs
        RETURNING old.role IS NULL
        """,
        account_id,
        community_id,
        role,
        until,
        to_json(attrs),
    )
    await accounts.touch(conn, account_id)
    return bool(is_new)


async def revoke(conn: Connection, account_id: int, community_id: int, role: Role) -> bool:
    """Returns whether the account had the role."""
    had = await conn.fetchval(
        "DELETE FROM roles WHERE account_id = $1 AND community_id = $2 AND role = $3 RETURNING true",
        account_id,
        community_id,
        role,
    )
    if had:
        await accounts.touch(conn, account_id)
    return bool(had)


async def holders(
    sql: Sql,
    community_id: int,
    role: Role,
    *,
    since: datetime | None = None,
    limit: int = 1000,
    only: int | None = None,
) -> list[RoleHolder]:
    """Most senior first. With `only`, no account but that one."""
    rows = await sql.fetch(
        """
        SELECT account_id, created_at, expires_at, coalesce(attrs ->> 'reason', ''), coalesce(attrs ->> 'note', '')
        FROM roles
        WHERE community_id = $1 AND role = $2 AND created_at > coalesce($3::timestamptz, '-infinity')
            AND coalesce(expires_at, 'infinity') > now() AND account_id = coalesce($5::bigint, account_id)
        ORDER BY created_at LIMIT $4
        """,
        community_id,
        role,
        since,
        limit,
        only,
    )
    return [RoleHolder(*row) for row in rows]


async def moderators_of(sql: Sql, community_ids: Collection[int]) -> dict[int, list[int]]:
    """By community, most senior first."""
    rows = await sql.fetch(
        """
        SELECT community_id, account_id FROM roles
        WHERE community_id = ANY ($1::bigint[]) AND role = 'moderator' ORDER BY community_id, created_at
        """,
        community_ids,
    )
    return {id_: [row[1] for row in group] for id_, group in groupby(rows, itemgetter(0))}


async def held_by(sql: Sql, people: Collection[tuple[int, int]]) -> set[tuple[int, int, Role]]:
    """Each person is (account, community). Returns the roles in force, as (account, community, role)."""
    if not people:
        return set()
    rows = await sql.fetch(
        """
        SELECT account_id, community_id, role
        FROM unnest($1::bigint[], $2::bigint[]) AS person (account_id, community_id)
        JOIN roles USING (account_id, community_id) WHERE on_shards_of(roles.account_id, $1::bigint[]) AND coalesce(expires_at, 'infinity') > now()
        """,
        *columns(people),
    )
    return {(account_id, community_id, role) for account_id, community_id, role in rows}
