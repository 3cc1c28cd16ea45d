"""Restoring a backup. The schema comes from this Hubbub's own migrations, so a backup is data and never code."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hubbub.core.errors import NotFound, Problem, Unavailable
from hubbub.features.backup import archive, catalog
from hubbub.features.backup.progress import Advance, Step, silent
from hubbub.features.media import scratch
from hubbub.features.media.models import SIZES, storage_key
from hubbub.infra.postgres import citus, migrate
from hubbub.infra.postgres.migrate import Session
from hubbub.infra.postgres.placement import EVERYWHERE
from hubbub.infra.storage import Storage
from hubbub.infra.stores import Stores

FILES_AT_ONCE = 8
# A site with a row in none of these has only been started.
_CONTENT = ("accounts", "communities", "posts")


class Restored(NamedTuple):
    migrations: list[str]  # Those that the backup was too old to have.
    foreign_tables: list[str]  # They shared the site's database, and are left in the file.
    read_only: bool


def check(reader: archive.Reader, step: Step = silent) -> None:
    """Whether this Hubbub can restore the file. It needs no site."""
    if unknown := sorted(set(reader.manifest.migrations) - migrate.files_in().keys()):
        raise archive.Unusable(
            f"This backup was made by a newer Hubbub (it has the migration {unknown[-1]!r}). "
            "Upgrade Hubbub, then restore it."
        )
    reader.verify(step)


async def restore(stores: Stores, reader: archive.Reader, step: Step = silent) -> Restored:
    """Restores a file that passed `check`, in one transaction that commits once the media are in place."""
    files, manifest = migrate.files_in(), reader.manifest
    async with catalog.session(stores.settings.database_url) as conn:
        transaction = conn.transaction()
        await transaction.start()
        await citus.use_one_connection_a_node(conn)
        await migrate.take_turn(conn)
        await _require_unused(conn)
        await migrate.undo_all(conn)
        for name in sorted(manifest.migrations):
            await migrate.apply(conn, files[name])
        await citus.place_tables(conn)
        foreign = await _load_tables(conn, reader, step)
        # Whatever a Valkey holds under the old key is from another moment than these rows.
        await conn.execute("UPDATE site SET cache_key = DEFAULT")
        newer = sorted(files.keys() - set(manifest.migrations))
        for name in newer:
            await migrate.apply(conn, files[name])
        await migrate.distribute(conn)
        read_only = await conn.fetchval("SELECT read_only_since IS NOT NULL FROM site")
        await _load_media(stores, reader, await catalog.ready_uploads(conn), step)
        await transaction.commit()
    return Restored(newer, foreign, read_only)


async def _require_unused(conn: Session) -> None:
    for table in (await catalog.columns(conn)).keys() & _CONTENT:
        await conn.execute(f"LOCK {table}")
        if await conn.fetchval(f"SELECT EXISTS (SELECT 1 FROM {table})"):
            raise Problem(
                "This site already has data, so nothing was restored. Name a new folder with --data, "
                "and an empty database if you set HUBBUB_DATABASE_URL."
            )
    # They would go on with the keys of the site that was there before.
    if await conn.fetchval(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'hubbub'"
    ):
        raise Problem("Hubbub is running on this database. Stop it, then restore.")


async def _load_tables(conn: Session, reader: archive.Reader, step: Step) -> list[str]:
    manifest = reader.manifest
    ours = migrate.created_by(manifest.migrations)["TABLE"] & (await catalog.columns(conn)).keys()
    if not ours or ours - manifest.columns.keys():
        raise archive.Unusable("This backup is damaged: it lacks some of a site's tables.")
    advance = step("Restoring the database", sum(reader.size(archive.table_entry(t)) or 0 for t in ours))
    for table in sorted(ours):
        # Building an index at the end is much faster than adding each row to it.
        indexes = await catalog.secondary_indexes(conn, table)
        for index in indexes:
            await conn.execute(f"DROP INDEX {index}")
        await conn.execute(f"TRUNCATE {table}")  # Of the rows that migrations put in.
        rows = _counted(reader, archive.table_entry(table), advance)
        await conn.copy_to_table(table, source=rows, columns=manifest.columns[table])
        for statement in indexes.values():
            await conn.execute(statement)
        if table not in EVERYWHERE:  # Citus cannot analyse those in the transaction that filled them.
            await conn.execute(f"ANALYZE {table}")
    for name in await catalog.sequences(conn):
        if value := manifest.sequences.get(name):
            await conn.execute("SELECT setval($1::regclass, $2)", catalog.quoted(name), value)
    return sorted(manifest.columns.keys() - ours)


async def _counted(reader: archive.Reader, name: str, advance: Advance) -> AsyncIterator[bytes]:
    for chunk in reader.chunks(name):
        yield chunk
        advance(len(chunk))


async def _load_media(stores: Stores, reader: archive.Reader, uploads: set[int], step: Step) -> None:
    """A failure takes out the files that this added, and no others: the bucket may be the old site's."""
    storage = stores.part(Storage)
    keys = [storage_key(id_, size) for id_ in sorted(uploads) for size in SIZES]
    advance = step("Restoring media", len(keys))
    added: list[str] = []

    async def load(key: str, file: Path) -> None:
        size = reader.size(archive.media_entry(key))
        if size is None:
            return
        try:
            if await storage.size(key) >= size:
                return
        except NotFound:
            added.append(key)
        with file.open("wb") as out:
            out.writelines(reader.chunks(archive.media_entry(key)))
        await storage.put(key, file)

    try:
        async with scratch.new_file(stores.settings.data) as file:
            for start in range(0, len(keys), FILES_AT_ONCE):
                batch = keys[start : start + FILES_AT_ONCE]
                loads = (load(key, file.with_name(str(n))) for n, key in enumerate(batch))
                for failure in filter(None, await asyncio.gather(*loads, return_exceptions=True)):
                    raise failure
                advance(len(batch))
    except BaseException as error:
        for key in added:
            with suppress(Unavailable):
                await storage.delete([key])
        if isinstance(error, OSError | Unavailable):
            raise Problem(f"Cannot store the media, so nothing was restored: {error}") from None
        raise
