"""SQL for what imports remember of items, and the ids that they make."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple

from hubbub.core.ids import BACKDATED_SERIALS, TIME_SHIFT, backdated_id
from hubbub.features.importer.models import Source
from hubbub.features.things.models import Ref
from hubbub.infra.postgres import Connection, Sql, columns

AWAITED = "awaited"
ERASED = "erased"


class Entry(NamedTuple):
    post_id: int
    comment_id: int
    rank: int
    written: str

    @property
    def id(self) -> int:
        return self.comment_id or self.post_id

    @property
    def ref(self) -> Ref:
        return Ref(self.post_id, self.comment_id)


class Ids:
    def __init__(self, last: int) -> None:
        self.last = last

    def at(self, seconds: int) -> int:
        # Archives count whole seconds, which frees the milliseconds to make the serial 1,000 times as long.
        self.last += 1
        return backdated_id(seconds, self.last) + (self.last // BACKDATED_SERIALS % 1000 << TIME_SHIFT)


@asynccontextmanager
async def taking_turn(conn: Connection) -> AsyncIterator[Ids]:
    """Keeps other imports out until the transaction ends."""
    ids = Ids(await conn.fetchval("SELECT last FROM import_serial WHERE single FOR UPDATE"))
    yield ids
    await conn.execute("UPDATE import_serial SET last = $1 WHERE single", ids.last)


async def entries(sql: Sql, sources: Collection[Source]) -> dict[Source, Entry]:
    if not sources:
        return {}
    rows = await sql.fetch(
        """
        SELECT source_post, source_comment, post_id, comment_id, rank, written
        FROM unnest($1::text[], $2::text[]) AS given (source_post, source_comment)
        JOIN import_items USING (source_post, source_comment)
        """,
        *columns(sources),
    )
    return {(row[0], row[1]): Entry(*row[2:]) for row in rows}


async def remember(
    conn: Connection, written: Sequence[tuple[Source, Entry]], known: Collection[Source]
) -> None:
    """`known` holds the sources that have an entry already."""
    names = ("source_post", "source_comment", *Entry._fields)
    if new := [source + entry for source, entry in written if source not in known]:
        await conn.copy_records_to_table("import_items", records=new, columns=names)
    if changed := [source + entry for source, entry in written if source in known]:
        await conn.execute(
            f"""
            UPDATE import_items t
            SET post_id = given.post_id, comment_id = given.comment_id, rank = given.rank, written = given.written
            FROM unnest($1::text[], $2::text[], $3::bigint[], $4::bigint[], $5::bigint[], $6::text[])
                AS given ({", ".join(names)})
            WHERE t.source_post = given.source_post AND t.source_comment = given.source_comment
            """,
            *columns(changed),
        )
