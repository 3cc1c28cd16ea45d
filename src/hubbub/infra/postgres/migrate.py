"""Brings a database up to date from the plain SQL files in `migrations/`.

Each file runs once, in its own transaction, in the order of the names. The database records names rather than a
highest number, so a file that joins with a lower number than one already applied still runs.
"""

from collections.abc import Callable
from pathlib import Path

import asyncpg

from hubbub.core.errors import Problem
from hubbub.infra.logs import hide_passwords

MIGRATIONS = Path(__file__).with_name("migrations")
OLDEST_POSTGRES = 18
CONNECT_SECONDS = 10
# A migration that waits for a table's lock makes every request queue behind it, so it gives up early.
LOCK_TIMEOUT = "10s"
ADVISORY_LOCK = int.from_bytes(b"hubbub")


class MigrationError(Problem):
    """The database cannot be used by this version of Hubbub."""


async def migrate(
    url: str, folder: Path = MIGRATIONS, before_upgrade: Callable[[], None] | None = None
) -> list[str]:
    """Apply what is missing and return its names. `before_upgrade` runs only if existing tables are to change."""
    connection = await _connect(url)
    try:
        _check_server(connection)
        # Held until the connection closes, so processes that start together take turns.
        await connection.execute("SELECT pg_advisory_lock($1)", ADVISORY_LOCK)
        applied = await _applied(connection)
        files = {path.stem: path for path in folder.glob("*.sql")}
        if unknown := sorted(applied - files.keys()):
            raise MigrationError(
                f"This database was written by a newer Hubbub (it has the migration {unknown[-1]}). "
                "Upgrade Hubbub, or restore a backup from before the upgrade. Nothing was changed."
            )
        pending = sorted(files.keys() - applied)
        if pending and applied and before_upgrade:
            before_upgrade()
        for name in pending:
            await _apply(connection, files[name])
        return pending
    finally:
        await connection.close()


async def _connect(url: str) -> "asyncpg.Connection[asyncpg.Record]":
    try:
        return await asyncpg.connect(url, timeout=CONNECT_SECONDS)
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise MigrationError(
            f"Cannot connect to PostgreSQL at {hide_passwords(url)}: {str(error) or 'it did not answer'}. "
            "Check that it is running, and check HUBBUB_DATABASE_URL."
        ) from None


def _check_server(connection: "asyncpg.Connection[asyncpg.Record]") -> None:
    version = connection.get_server_version().major
    if version < OLDEST_POSTGRES:
        raise MigrationError(
            f"Hubbub needs PostgreSQL {OLDEST_POSTGRES} or later, and HUBBUB_DATABASE_URL names version {version}. "
            "Upgrade that server, or unset the variable to use the embedded one."
        )
    encoding = connection.get_settings().server_encoding
    if encoding != "UTF8":
        raise MigrationError(f"Hubbub needs a UTF8 database, and this one is {encoding}.")


async def _applied(connection: "asyncpg.Connection[asyncpg.Record]") -> set[str]:
    try:
        await connection.execute(
            """CREATE TABLE IF NOT EXISTS schema_migrations (
                name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"""
        )
    except asyncpg.PostgresError as error:
        raise MigrationError(f"Cannot create tables in this database: {error}.") from None
    return {row["name"] for row in await connection.fetch("SELECT name FROM schema_migrations")}


async def _apply(connection: "asyncpg.Connection[asyncpg.Record]", file: Path) -> None:
    sql = file.read_text(encoding="utf-8")
    try:
        async with connection.transaction():
            await connection.execute(f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT}'")
            await connection.execute("INSERT INTO schema_migrations (name) VALUES ($1)", file.stem)
            await connection.execute(sql)
    except asyncpg.PostgresError as error:
        raise MigrationError(f"The migration {file.stem} failed and was undone: {error}.") from None
