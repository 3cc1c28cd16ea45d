"""The log's entries about a deleted account stay, without their copies of its flair."""

from hubbub.infra.postgres import Connection


async def erase_flair(conn: Connection, account_id: int) -> None:
    await conn.execute(
        "UPDATE mod_log SET reason = '' WHERE account_id = $1 AND action = 'set_user_flair' AND reason <> ''",
        account_id,
    )
