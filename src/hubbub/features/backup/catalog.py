"""What a database holds, by its own account, so that no new table can be left out of a backup."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import asyncpg

from hubbub.core.errors import Problem
from hubbub.infra.postgres.migrate import Session, connect

# Values are written the same way whatever the server's defaults, and no time-out cuts a long copy short.
_SESSION = """
    SET datestyle = 'ISO'; SET intervalstyle = 'postgres'; SET extra_float_digits = 3;
    SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0;
    SET transaction_timeout = 0; SET idle_session_timeout = 0
"""


@asynccontextmanager
async def session(url: str | None) -> AsyncIterator[Session]:
    """Closing it undoes an open transaction. Leave failures to that: a rollback hangs after a cut-off COPY."""
    assert url
    conn = await connect(url)
    try:
        await conn.execute(_SESSION)
        yield conn
    except (asyncpg.PostgresError, asyncpg.InterfaceError, ConnectionError) as error:
        raise Problem(f"The database failed: {error}.") from None
    finally:
        conn.terminate()


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


async def columns(conn: Session) -> dict[str, list[str]]:
    """Each table's stored columns. The list of migrations travels in the manifest instead."""
    rows = await conn.fetch(
        """
        SELECT relname, array_agg(attname ORDER BY attnum) FROM pg_class JOIN pg_attribute ON attrelid = oid
        WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
            AND relkind IN ('r', 'p') AND NOT relispartition AND relname <> 'schema_migrations'
            AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
            AND oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')
        GROUP BY relname ORDER BY relname
        """
    )
    return {row[0]: row[1] for row in rows}


async def sequences(conn: Session) -> dict[str, int]:
    rows = await conn.fetch(
        "SELECT sequencename, coalesce(last_value, 0) FROM pg_sequences WHERE schemaname = current_schema()"
    )
    return {row[0]: row[1] for row in rows}


async def estimated_rows(conn: Session, table: str) -> int:
    return int(
        await conn.fetchval(
            "SELECT greatest(reltuples, 1) FROM pg_class WHERE oid = $1::regclass", quoted(table)
        )
    )


async def secondary_indexes(conn: Session, table: str) -> dict[str, str]:
    """The statement that creates each index of the table that no constraint needs."""
    rows = await conn.fetch(
        """
        SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid)
        FROM pg_index JOIN pg_class ON pg_class.oid = indrelid
        WHERE indrelid = $1::regclass AND relkind = 'r' AND indexrelid NOT IN (SELECT conindid FROM pg_constraint)
        """,
        quoted(table),
    )
    return {row[0]: row[1] for row in rows}


async def ready_uploads(conn: Session) -> set[int]:
    """Those whose files are whole, and wanted."""
    return {row[0] for row in await conn.fetch("SELECT id FROM media WHERE state = 'ready'")}
