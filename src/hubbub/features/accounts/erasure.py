"""Turns an account into a blank. Its row stays, so that what it leaves behind has an author who is nobody."""

from collections.abc import Collection

from hubbub.features.accounts import safety, store
from hubbub.infra.postgres import Connection, Sql


async def close(conn: Connection, account_id: int) -> None:
    """The name stays taken, so that nobody can pass for its owner, but it no longer leads to this account."""
    await conn.execute(
        """
        WITH closed AS (
            UPDATE accounts SET state = 'deleted', name = '', is_admin = false, password_hash = NULL, attrs = '{}'
            WHERE id = $1 RETURNING old.name
        )
        UPDATE account_names SET account_id = 0 WHERE name = (SELECT lower(name COLLATE "C") FROM closed)
        """,
        account_id,
    )
    await safety.forget(conn, account_id)
    await store.touch(conn, account_id)


async def withdraw_content(conn: Connection, account_id: int) -> None:
    """Has a closed account's items read as deleted, from now until they have been erased."""
    await store.update_attrs(conn, account_id, withdrawn=True)


async def those_withdrawn(sql: Sql, account_ids: Collection[int]) -> set[int]:
    if not account_ids:
        return set()
    query = "SELECT id FROM accounts WHERE id = ANY ($1::bigint[]) AND attrs ? 'withdrawn'"
    return {id_ for (id_,) in await sql.fetch(query, account_ids)}


async def erase_rest(conn: Connection, account_id: int) -> None:
    await close(conn, account_id)
    for table in ("karma", "idempotency_keys"):
        await conn.execute(f"DELETE FROM {table} WHERE account_id = $1", account_id)
