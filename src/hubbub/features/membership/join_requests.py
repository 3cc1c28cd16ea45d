"""SQL for requests to become an approved member."""

from datetime import datetime

from hubbub.features.communities.models import RoleHolder
from hubbub.infra.postgres import Connection, Sql


async def put(conn: Connection, community_id: int, account_id: int, message: str) -> None:
    """Asking again changes the message and keeps the place in line."""
    await conn.execute(
        """
        INSERT INTO join_requests (community_id, account_id, message) VALUES ($1, $2, $3)
        ON CONFLICT (community_id, account_id) DO UPDATE SET message = excluded.message
        """,
        community_id,
        account_id,
        message,
    )


async def delete(conn: Connection, community_id: int, account_id: int) -> bool:
    """Returns whether there was one."""
    query = "DELETE FROM join_requests WHERE community_id = $1 AND account_id = $2 RETURNING true"
    return bool(await conn.fetchval(query, community_id, account_id))


async def oldest(sql: Sql, community_id: int, *, since: datetime | None, limit: int) -> list[RoleHolder]:
    rows = await sql.fetch(
        """
        SELECT account_id, created_at, NULL, message FROM join_requests
        WHERE community_id = $1 AND created_at > coalesce($2::timestamptz, '-infinity')
        ORDER BY created_at LIMIT $3
        """,
        community_id,
        since,
        limit,
    )
    return [RoleHolder(*row) for row in rows]
