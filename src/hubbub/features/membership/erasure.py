"""Withdraws a deleted account's requests to join."""

from hubbub.infra.postgres import Connection


async def erase_requests(conn: Connection, account_id: int) -> None:
    await conn.execute("DELETE FROM join_requests WHERE account_id = $1", account_id)
