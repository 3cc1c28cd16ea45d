"""Receipts: the outbox's rows for messages in Kafka.

A message counts only while its receipt exists. The relay writes that as it deletes the events, and the runner
deletes it in the handler's transaction. So a message that is sent or fetched twice is still handled once.
"""

from collections.abc import AsyncIterator, Sequence

import structlog

from hubbub.infra.events.outbox import BUNDLE_COLUMNS, BUNDLE_FIELDS, ORDINARY, RELAYED, Bundle, literal
from hubbub.infra.events.transport import Transport
from hubbub.infra.postgres import Connection, Sql, columns
from hubbub.infra.postgres.scripts import Session
from hubbub.infra.stores import Stores

READ_AT_ONCE = 500
MISSING_PAUSE_SECONDS = 60
MISSING = "Kafka lacks events that were sent to it. Check HUBBUB_KAFKA_BROKERS, or see docs/kafka.md."

# The outbox's rows that `arguments` describes.
GIVEN_ROWS = f"""
    SELECT id, lane, part, topic, size, events::bigint[], attempts, to_timestamp(due_at) AS due_at, queue,
        kafka_topic, kafka_offset
    FROM unnest(
        $1::bigint[], $2::int[], $3::int[], $4::text[], $5::int[], $6::text[], $7::int[], $8::float8[], $9::text[],
        $10::text[], $11::bigint[]
    ) AS u ({BUNDLE_COLUMNS})
"""

log = structlog.get_logger()


def arguments(bundles: Sequence[Bundle]) -> list[tuple[object, ...]]:
    return columns([*{**each._asdict(), "events": literal(each.events)}.values()] for each in bundles)


async def insert(conn: Connection, bundles: Sequence[Bundle]) -> None:
    """Each keeps its id, and so its place in the queue."""
    if bundles:
        await conn.execute(
            f"INSERT INTO outbox ({BUNDLE_COLUMNS}) OVERRIDING SYSTEM VALUE {GIVEN_ROWS}", *arguments(bundles)
        )


async def keep_missing(conn: Connection, receipts: Sequence[Bundle]) -> None:
    """They are tried again later rather than dropped, since the fault may be a wrong setting."""
    if receipts:
        log.error(MISSING, queue=receipts[0].queue, events=sum(receipt.size for receipt in receipts))
        later = await conn.fetchval("SELECT date_part('epoch', now())") + MISSING_PAUSE_SECONDS
        await insert(conn, [receipt._replace(due_at=later) for receipt in receipts])


async def count(sql: Sql) -> int:
    """Of the events that are in Kafka."""
    return int(await sql.fetchval(f"SELECT coalesce(sum(size), 0) FROM outbox WHERE lane = {RELAYED}"))


async def with_events(
    stores: Stores, sql: "Sql | Session"
) -> AsyncIterator[list[tuple[Bundle, Bundle | None]]]:
    """Every receipt that `sql` sees, and the ordinary row that could replace it unless Kafka lacks its events."""
    for (queue,) in await sql.fetch(f"SELECT DISTINCT queue FROM outbox WHERE lane = {RELAYED}"):
        after = 0
        while rows := await sql.fetch(
            f"""
            SELECT {BUNDLE_FIELDS} FROM outbox WHERE queue = $1 AND lane = {RELAYED} AND id > $2
            ORDER BY id LIMIT {READ_AT_ONCE}
            """,
            queue,
            after,
        ):
            receipts = list(map(Bundle._make, rows))
            found = await stores.part(Transport).read(receipts)
            yield [
                (
                    each,
                    each._replace(lane=ORDINARY, events=found[each.id], kafka_topic=None, kafka_offset=None)
                    if each.id in found
                    else None,
                )
                for each in receipts
            ]
            after = receipts[-1].id


async def recall(stores: Stores) -> int:
    """Brings events back from Kafka into the outbox, and returns how many. Safe beside running workers."""
    total = 0
    async for pairs in with_events(stores, stores.db):
        async with stores.db.transaction() as conn:
            # One that was handled meanwhile is gone, and one that was relayed anew has another offset.
            rows = await conn.fetch(
                f"""
                DELETE FROM outbox WHERE queue = $1 AND lane = {RELAYED} AND id = ANY ($2::bigint[])
                    AND kafka_offset = ($3::bigint[])[array_position($2::bigint[], id)]
                RETURNING id
                """,
                pairs[0][0].queue,
                [receipt.id for receipt, row in pairs if row],
                [receipt.kafka_offset for receipt, row in pairs if row],
            )
            taken = {id_ for (id_,) in rows}
            recalled = [row for _, row in pairs if row and row.id in taken]
            await insert(conn, recalled)
        total += sum(row.size for row in recalled)
    return total


async def abandon(conn: Connection) -> list[Bundle]:
    """Gives up the events that are in Kafka, and returns their receipts."""
    rows = await conn.fetch(f"DELETE FROM outbox WHERE lane = {RELAYED} RETURNING {BUNDLE_FIELDS}")
    return list(map(Bundle._make, rows))
