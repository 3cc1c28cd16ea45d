"""Brings a database up to date from the plain SQL files in `migrations/`.

Each file runs once, in its own transaction, in the order of the names. The database records names rather than a
highest number, so a file that joins with a lower number than one already applied still runs.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import asyncpg

from hubbub.core.errors import Problem
from hubbub.infra.logs import hide_passwords
from hubbub.infra.postgres import citus
from hubbub.infra.postgres.primary import CONNECTION_ERRORS, connect_once
from hubbub.infra.postgres.scripts import Session as Session
from hubbub.infra.postgres.scripts import run_script

MIGRATIONS = Path(__file__).with_name("migrations")
OLDEST_POSTGRES = 18
CONNECT_SECONDS = 10
# A migration that waits for a table's lock makes every request queue behind it, so it gives up early.
LOCK_TIMEOUT = "10s"
ADVISORY_LOCK = int.from_bytes(b"hubbub")
_CREATION = re.compile(
    r"^CREATE (?:UNLOGGED )?(TABLE|FUNCTION|SEQUENCE|TYPE|VIEW|TEXT SEARCH \w+) (\w+)", re.MULTILINE
)


class MigrationError(Problem):
    """The database cannot be used by this version of Hubbub."""


async def migrate(
    url: str, folder: Path = MIGRATIONS, before_upgrade: Callable[[], None] | None = None
) -> list[str]:
    """Apply what is missing and return its names. `before_upgrade` runs only if existing tables are to change."""
    connection = await connect(url)
    try:
        applied = await take_turn(connection, folder)
        files = files_in(folder)
        pending = sorted(files.keys() - applied)
        if pending and applied and before_upgrade:
            before_upgrade()
        for name in pending:
            await apply(connection, files[name])
        await distribute(connection)
        return pending
    finally:
        await connection.close()


async def distribute(connection: Session) -> None:
    """On Citus, puts the tables of a fully migrated database in their places."""
    try:
        if await citus.is_installed(connection):
            await citus.distribute(connection, created_by(files_in())["FUNCTION"])
    except asyncpg.PostgresError as error:
        raise MigrationError(
            f"Cannot distribute the tables over Citus: {error}. Nothing is lost. "
            "Check its nodes, then run `hubbub migrate` again."
        ) from None


def files_in(folder: Path = MIGRATIONS) -> dict[str, Path]:
    return {path.stem: path for path in folder.glob("*.sql")}


async def take_turn(connection: Session, folder: Path = MIGRATIONS) -> set[str]:
    """Become the one who may change the schema, until the connection closes. Returns what is applied."""
    _check_server(connection)
    await connection.execute("SELECT pg_advisory_lock($1)", ADVISORY_LOCK)
    await _begin_record(connection)
    applied = await applied_in(connection)
    if unknown := sorted(applied - files_in(folder).keys()):
        raise MigrationError(
            f"This database was written by a newer Hubbub (it has the migration {unknown[-1]}). "
            "Upgrade Hubbub, or restore a backup from before the upgrade. Nothing was changed."
        )
    return applied


def created_by(migrations: Iterable[str]) -> defaultdict[str, set[str]]:
    """The names of what these migrations create, by kind, such as TABLE."""
    files = files_in()
    created: defaultdict[str, set[str]] = defaultdict(set)
    for migration in migrations:
        for kind, name in _CREATION.findall(files[migration].read_text(encoding="utf-8")):
            created[kind].add(name)
    return created


async def undo_all(connection: Session) -> None:
    """Drop what the migrations made, with its rows. Whatever else shares the database stays."""
    for kind, names in created_by(await applied_in(connection)).items():
        await connection.execute(f"DROP {kind} IF EXISTS {', '.join(names)} CASCADE")
    await connection.execute("DELETE FROM schema_migrations")


async def connect(url: str) -> Session:
    try:
        return await connect_once(url, CONNECT_SECONDS)
    except CONNECTION_ERRORS as error:
        raise MigrationError(
            f"Cannot connect to PostgreSQL at {hide_passwords(url)}: {str(error) or 'it did not answer'}. "
            "Check that it is running, and check HUBBUB_DATABASE_URL."
        ) from None


def _check_server(connection: Session) -> None:
    version = connection.get_server_version().major
    if version < OLDEST_POSTGRES:
        raise MigrationError(
            f"Hubbub needs PostgreSQL {OLDEST_POSTGRES} or later, and HUBBUB_DATABASE_URL names version {version}. "
            "Upgrade that server, or unset the variable to use the embedded one."
        )
    encoding = connection.get_settings().server_encoding
    if encoding != "UTF8":
        raise MigrationError(f"Hubbub needs a UTF8 database, and this one is {encoding}.")


async def _begin_record(connection: Session) -> None:
    try:
        await connection.execute(
            """CREATE TABLE IF NOT EXISTS schema_migrations (
                name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"""
        )
    except asyncpg.PostgresError as error:
        raise MigrationError(f"Cannot create tables in this database: {error}.") from None


async def applied_in(connection: Session) -> set[str]:
    return {row["name"] for row in await connection.fetch("SELECT name FROM schema_migrations")}


async def apply(connection: Session, file: Path) -> None:
    try:
        async with connection.transaction():
            await connection.execute(f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT}'")
            await citus.use_one_connection_a_node(connection)
            await connection.execute("INSERT INTO schema_migrations (name) VALUES ($1)", file.stem)
            await run_script(connection, file)
    except asyncpg.PostgresError as error:
        raise MigrationError(f"The migration {file.stem} failed and was undone: {error}.") from None
