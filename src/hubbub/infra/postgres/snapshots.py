"""Reads that must see one moment. PostgreSQL gives that; Citus reads each shard at a moment of its own."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from hubbub.infra.postgres import citus
from hubbub.infra.postgres.database import Database, Row, Sql
from hubbub.infra.postgres.scripts import Session

REREADS = 3
LONGEST_PAUSE = "3s"


async def steady_rows(sql: Sql, query: str, *args: object) -> list[Row]:
    """The query's rows, less those that came of seeing half of a write: on Citus, they do not come back the same."""
    rows = await sql.fetch(query, *args)
    if rows and await sql.fetchval(citus.IS_INSTALLED):
        for _ in range(REREADS):
            again = set(map(tuple, await sql.fetch(query, *args)))
            if not (rows := [row for row in rows if tuple(row) in again]):
                break
    return rows


@asynccontextmanager
async def on_every_node(connection: Session, db: Database) -> AsyncIterator[None]:
    """The body begins a repeatable read. On Citus, no commit is half done while the nodes take their snapshots."""
    if not await citus.is_installed(connection):
        yield
        return
    async with db.transaction() as pause:
        await pause.execute(f"SET LOCAL lock_timeout = '{LONGEST_PAUSE}'")
        await pause.execute(f"SET LOCAL idle_in_transaction_session_timeout = '{LONGEST_PAUSE}'")
        # Every commit that spans nodes writes to this table, and keeps its lock until all of them have committed.
        await pause.execute("LOCK pg_dist_transaction IN SHARE MODE")
        await connection.execute("SET citus.multi_shard_modify_mode = 'sequential'")
        yield
        await connection.execute("SELECT max(id) FROM accounts")
