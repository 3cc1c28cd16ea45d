"""Puts records in order on disk, so that neither the order of the input nor its size matters."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

import msgspec

from hubbub.core.errors import Problem
from hubbub.features.importer.models import Record

BATCH_RECORDS = 4000
BATCH_BYTES = 4 << 20

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Record).decode


class Sorter:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.size = 0
        db.execute("PRAGMA journal_mode = OFF")
        db.execute("CREATE TABLE records (post TEXT, created INTEGER, id TEXT, record BLOB)")

    def add(self, records: Iterable[Record]) -> None:
        rows = ((r.post if r.comment else "", r.created, r.comment or r.post, _encode(r)) for r in records)
        self.size += self._db.executemany("INSERT INTO records VALUES (?, ?, ?, ?)", rows).rowcount

    def batches(self) -> Iterator[list[Record]]:
        """All posts, then each thread's comments from the oldest, which nearly always puts parents first."""
        batch: list[Record] = []
        weight = 0
        for (packed,) in self._db.execute(
            "SELECT record FROM records ORDER BY post, created, length(id), id"
        ):
            record = _decode(packed)
            is_full = len(batch) >= BATCH_RECORDS or weight >= BATCH_BYTES
            if batch and (is_full or (record.comment and not batch[0].comment)):
                yield batch
                batch, weight = [], 0
            batch.append(record)
            weight += len(packed)
        if batch:
            yield batch


@contextmanager
def open_sorter() -> Iterator[Sorter]:
    """SQLite's temporary files have no name, so they are gone however the process ends."""
    try:
        with closing(sqlite3.connect("")) as db:
            yield Sorter(db)
    except sqlite3.OperationalError as error:
        raise Problem(
            f"The records could not be sorted in the temporary folder: {error}. Set TMPDIR to one with room."
        ) from error
