"""Erases what moderation holds of a deleted account."""

from hubbub.infra.postgres import Connection


async def erase_account(conn: Connection, account_id: int) -> None:
    """Its reports still count, so that what it reported stays in the queue, but they lose their words."""
    await conn.execute("UPDATE reports SET reason = '' WHERE account_id = $1 AND reason <> ''", account_id)
    await conn.execute("DELETE FROM spam_prints WHERE account_id = $1", account_id)
