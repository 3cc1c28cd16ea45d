"""The outbox table. A row is a bundle of events of one topic, for one partition of one queue."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from hubbub.core.attrs import to_json
from hubbub.infra.events.models import PARTITIONS, Event, partition_of
from hubbub.infra.postgres import Connection, Sql, columns

# Few enough that a bundle of votes fits one page, and is stored neither compressed nor out of line.
MAX_BUNDLE = 100


class Delivery(NamedTuple):
    topic: str
    event: Event
    attempts: int


def append_sql(topic: str, rows: str) -> str:
    """The statement that appends `rows`, a query for (part, events), for a write that needs one round trip."""
    return f"""
        INSERT INTO outbox (queue, part, topic, size, events)
        SELECT routes.queue, bundle.part, routes.topic, array_length(bundle.events, 1), bundle.events
        FROM ({rows}) AS bundle (part, events) JOIN routes ON routes.topic = {topic}
    """


# OFFSET 0 has each literal parsed once, rather than at every use.
_BUNDLES = "SELECT part, events::bigint[] FROM unnest($2::int[], $3::text[]) AS u (part, events) OFFSET 0"
_APPEND = append_sql("$1", _BUNDLES)
_ENQUEUE = f"""
    INSERT INTO outbox (queue, part, topic, size, events)
    SELECT $4, part, $1, array_length(events, 1), events FROM ({_BUNDLES}) AS bundle
"""
_BRACES = str.maketrans("[]", "{}")


async def emit(conn: Connection, topic: str, events: Iterable[Event]) -> None:
    if bundles := _bundled(events):
        await conn.execute(_APPEND, topic, *bundles)


async def enqueue(conn: Connection, queue: str, topic: str, events: Iterable[Event]) -> None:
    """Like `emit`, but for one queue rather than all that the topic feeds."""
    if bundles := _bundled(events):
        await conn.execute(_ENQUEUE, topic, *bundles, queue)


def _bundled(events: Iterable[Event]) -> list[tuple[object, ...]]:
    parts: defaultdict[int, list[Event]] = defaultdict(list)
    for event in events:
        parts[partition_of(event[0])].append(event)
    # Arrays of different sizes cannot nest, so each bundle travels as an array literal.
    return columns(
        (part, to_json(of_part[start : start + MAX_BUNDLE]).translate(_BRACES))
        for part, of_part in parts.items()
        for start in range(0, len(of_part), MAX_BUNDLE)
    )


async def waiting(sql: Sql, queues: Sequence[str], keys: Collection[int]) -> set[tuple[int, ...]]:
    """The first two numbers of the events in these queues, waiting or in hand, that start with one of `keys`."""
    rows = await sql.fetch(
        """
        SELECT DISTINCT events[i:i][1:2] FROM outbox, generate_subscripts(events, 1) AS i
        WHERE queue = ANY ($1::text[]) AND events[i][1] IN (SELECT unnest($2::bigint[]))
        """,
        queues,
        keys,
    )
    return {tuple(events[0]) for (events,) in rows}


async def queues_with_work(sql: Sql, queues: Sequence[str]) -> list[str]:
    rows = await sql.fetch(
        """
        SELECT name FROM unnest($1::text[]) AS name
        WHERE (SELECT id FROM outbox WHERE queue = name AND due_at <= now() ORDER BY id LIMIT 1) IS NOT NULL
        """,
        queues,
    )
    return [name for (name,) in rows]


async def take(conn: Connection, queue: str, most: int) -> list[Delivery]:
    """Removes about `most` events from the partitions that no other worker holds, until `conn` rolls back.

    Rows are deleted rather than passed by a remembered id, because ids commit out of order.
    """
    parts = await conn.fetchval(
        """
        SELECT array_agg(part) FROM generate_series(0, $2 - 1) AS part
        WHERE pg_try_advisory_xact_lock(hashtext($1), part)
        """,
        queue,
        PARTITIONS,
    )
    rows = await conn.fetch(
        """
        DELETE FROM outbox WHERE queue = $1 AND id = ANY (ARRAY(
            SELECT id FROM (
                SELECT id, sum(size) OVER (ORDER BY id) - size AS ahead FROM outbox
                WHERE queue = $1 AND part = ANY ($2::int[]) AND due_at <= now() ORDER BY id LIMIT $3::int
            ) AS oldest WHERE ahead < $3::int
        ))
        RETURNING topic, events, attempts
        """,
        queue,
        parts,
        most,
    )
    return [Delivery(topic, event, attempts) for topic, events, attempts in rows for event in events]


async def put_back(conn: Connection, queue: str, delivery: Delivery, delay: float) -> None:
    await conn.execute(
        """
        INSERT INTO outbox (queue, part, topic, size, events, attempts, due_at)
        VALUES ($1, $2, $3, 1, $4, $5, now() + make_interval(secs => $6))
        """,
        queue,
        partition_of(delivery.event[0]),
        delivery.topic,
        [delivery.event],
        delivery.attempts + 1,
        delay,
    )


async def park(conn: Connection, queue: str, delivery: Delivery, error: str) -> None:
    await conn.execute(
        "INSERT INTO dead_letters (queue, topic, event, error) VALUES ($1, $2, $3, $4)",
        queue,
        delivery.topic,
        delivery.event,
        error,
    )
