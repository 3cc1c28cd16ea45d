"""Taking a backup of a live site."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hubbub.core.errors import NotFound, Problem
from hubbub.features.backup import archive, catalog, read_only
from hubbub.features.backup.progress import Advance, Step, silent
from hubbub.features.media.models import SIZES, storage_key
from hubbub.infra.events import receipts
from hubbub.infra.events.outbox import RELAYED
from hubbub.infra.postgres import snapshots
from hubbub.infra.postgres.migrate import Session, applied_in
from hubbub.infra.storage import Storage
from hubbub.infra.stores import Stores

RESERVED_DISK_BYTES = 200 * 10**6
# Files are read in pieces, the first pieces of several at once, since a bucket is slow to answer each request.
PIECE_BYTES = 4 << 20
UPLOADS_AT_ONCE = 4
SNAPSHOT_ATTEMPTS = 20


class Saved(NamedTuple):
    uploads: int
    lost_uploads: list[int]  # The site lists them, but its media store had lost their files already.


async def save(stores: Stores, file: Path, step: Step = silent, reserve: int = RESERVED_DISK_BYTES) -> Saved:
    """The tables as of one instant, and the files of every upload that they list.

    Files take longest, so most are copied first, with no snapshot open to hold up vacuuming. Files never change,
    but can be erased. If one that the snapshot lists has gone, a later snapshot no longer lists it.
    """
    async with catalog.session(stores.settings.database_url) as conn:
        tables = await catalog.columns(conn)
        if "site" not in tables:
            raise Problem("This database holds no site. Check HUBBUB_DATABASE_URL.")
        if "read_only_since" in tables["site"]:
            await read_only.settled(stores.db)
        with archive.writing(file, reserve) as writer:
            media = _MediaCopier(stores.part(Storage), writer)
            uploads = await catalog.ready_uploads(conn)
            await media.copy(uploads, step("Copying media", len(uploads)))
            for _ in range(SNAPSHOT_ATTEMPTS):
                async with snapshots.on_every_node(conn, stores.db):
                    await conn.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
                    # Before the snapshot, to which a table that a migration rewrote later would look empty.
                    await conn.execute(f"LOCK {', '.join(map(catalog.quoted, tables))} IN ACCESS SHARE MODE")
                uploads = await catalog.ready_uploads(conn)
                await media.copy(uploads - media.tried, silent("", 0))
                lost = sorted(uploads & media.missing)
                if not await _any_discarded(stores, lost):
                    writer.finish(await _copy_tables(stores, conn, writer, step))
                    return Saved(len(uploads) - len(lost), lost)
                await conn.execute("ROLLBACK")
            raise Problem("Uploads are being erased faster than they can be copied. Try again in a while.")


async def _any_discarded(stores: Stores, ids: list[int]) -> bool:
    query = "SELECT count(*) FROM media WHERE id = ANY ($1::bigint[]) AND state = 'ready'"
    return bool(ids) and await stores.db.fetchval(query, ids) < len(ids)


async def _copy_tables(stores: Stores, conn: Session, writer: archive.Writer, step: Step) -> archive.Manifest:
    tables = await catalog.columns(conn)
    advance = step("Copying the database", sum([await catalog.estimated_rows(conn, t) for t in tables]))
    for table, columns in tables.items():
        with writer.entry(archive.table_entry(table), compress=True) as write:
            copy = partial(_copy_rows, conn, columns, write, advance)
            if table == "outbox" and "lane" in columns:
                await _copy_waiting_events(stores, conn, copy)
            else:
                await copy(catalog.quoted(table))
    return archive.Manifest(
        format=archive.FORMAT,
        taken_at=await conn.fetchval("SELECT now()"),
        migrations=sorted(await applied_in(conn)),
        columns=tables,
        sequences=await catalog.sequences(conn),
    )


async def _copy_waiting_events(stores: Stores, conn: Session, copy: Callable[..., Awaitable[None]]) -> None:
    """Those that were in Kafka are saved as ordinary rows, so that a restore needs no broker."""
    await copy(f"outbox WHERE lane <> {RELAYED}")
    async for found in receipts.with_events(stores, conn):
        rows = [row for _, row in found if row]
        if len(rows) < len(found):
            raise Problem(receipts.MISSING)
        await copy(f"({receipts.GIVEN_ROWS}) AS outbox", *receipts.arguments(rows))


async def _copy_rows(
    conn: Session,
    columns: list[str],
    write: Callable[[bytes], None],
    advance: Advance,
    source: str,
    *args: object,
) -> None:
    async def take(chunk: bytes) -> None:
        write(chunk)
        advance(chunk.count(b"\n"))

    query = f"SELECT {', '.join(map(catalog.quoted, columns))} FROM {source}"
    await conn.copy_from_query(query, *args, output=take)


class _MediaCopier:
    def __init__(self, storage: Storage, writer: archive.Writer) -> None:
        self._storage = storage
        self._writer = writer
        self.tried: set[int] = set()
        self.missing: set[int] = set()

    async def copy(self, uploads: Collection[int], advance: Advance) -> None:
        ids = sorted(uploads)
        self.tried.update(ids)
        for start in range(0, len(ids), UPLOADS_AT_ONCE):
            batch = ids[start : start + UPLOADS_AT_ONCE]
            keys = {storage_key(id_, size): id_ for id_ in batch for size in SIZES}
            for key, begun in zip(keys, await asyncio.gather(*map(self._begin, keys)), strict=True):
                if not (begun and await self._finish(key, *begun)):
                    self.missing.add(keys[key])
            advance(len(batch))

    async def _begin(self, key: str) -> tuple[int, bytes] | None:
        try:
            size = await self._storage.size(key)
            return (size, await self._piece(key, 0, size)) if size else None
        except NotFound:
            return None

    async def _finish(self, key: str, size: int, first: bytes) -> bool:
        with self._writer.entry(archive.media_entry(key), compress=False) as write:
            write(first)
            try:
                for start in range(PIECE_BYTES, size, PIECE_BYTES):
                    write(await self._piece(key, start, size))
            except NotFound:
                return False
        return True

    async def _piece(self, key: str, start: int, size: int) -> bytes:
        chunks = await self._storage.stream(key, start, min(start + PIECE_BYTES, size))
        return b"".join([chunk async for chunk in chunks])
