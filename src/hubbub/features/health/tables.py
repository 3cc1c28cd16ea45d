"""For state in PostgreSQL: goes through a table in stretches of its key."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from msgspec import Struct

from hubbub.features.health.models import Cursor, Stretch
from hubbub.infra.postgres import Connection, Database, Row
from hubbub.infra.postgres.replica import LONGEST_WAIT_SECONDS
from hubbub.infra.postgres.snapshots import steady_rows
from hubbub.infra.stores import Stores


class TableCheck(Struct, frozen=True):
    """`differences` is one statement, so it sees one moment and cannot be misled by writes.

    `mend` must add the difference rather than store the result. A correct concurrent write moves the stored
    and the counted value together, so the difference stays true however long the repair waits for a row.
    """

    table: str
    key: Sequence[str]
    rows_at_once: int
    differences: str  # `{stretch}` in it stands for the stretch's rows, named `t`.
    describe: Callable[[Row], str]
    mend: Callable[[Stores, Connection, list[Row]], Awaitable[object]]

    async def __call__(self, stores: Stores, after: Cursor) -> Stretch:
        return await stores.replica.read(partial(self._inspect, stores, after), wait=LONGEST_WAIT_SECONDS)

    async def _inspect(self, stores: Stores, after: Cursor, db: Database) -> Stretch:
        width, key = len(self.key), ", ".join(self.key)
        after = after or [-1] * width
        beyond = f"FROM {self.table} WHERE ({key}) > ({_parameters(1, width)})"
        end = await db.fetchrow(
            f"""
            SELECT count(*) OVER (), * FROM (SELECT {key} {beyond} ORDER BY {key} LIMIT {self.rows_at_once}) t
            ORDER BY {" DESC, ".join(self.key)} DESC LIMIT 1
            """,
            *after,
        )
        if end is None:
            return Stretch(0, None)
        size, *last = end
        query = self.differences.format(
            stretch=f"(SELECT * {beyond} AND ({key}) <= ({_parameters(1 + width, width)})) t"
        )
        rows = await steady_rows(db, query, *after, *last)
        return Stretch(
            size,
            last if size == self.rows_at_once else None,
            [self.describe(row) for row in rows],
            partial(self._repair, stores, query, [*after, *last]) if rows else None,
        )

    async def _repair(self, stores: Stores, query: str, bounds: Cursor) -> None:
        async with stores.db.transaction() as conn:
            # Two repairs at once would each add the same difference.
            await conn.execute("SELECT pg_advisory_xact_lock(hashtext('repair'))")
            if rows := await steady_rows(conn, query, *bounds):
                await self.mend(stores, conn, rows)


def _parameters(first: int, count: int) -> str:
    return ", ".join(f"${n}::bigint" for n in range(first, first + count))
