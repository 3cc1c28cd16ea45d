"""Takes a deleted account out of every community."""

from hubbub.features.communities import store
from hubbub.infra.postgres import Connection


async def leave_some(conn: Connection, account_id: int, limit: int) -> int:
    """Returns how many subscriptions it ended."""
    query = "SELECT community_id FROM subscriptions WHERE account_id = $1 ORDER BY community_id LIMIT $2"
    rows = await conn.fetch(query, account_id, limit)
    for (community_id,) in rows:
        await store.set_subscribed(conn, account_id, community_id, False)
    return len(rows)


async def erase_standing(conn: Connection, account_id: int) -> None:
    for table in ("roles", "user_flair"):
        await conn.execute(f"DELETE FROM {table} WHERE account_id = $1", account_id)
