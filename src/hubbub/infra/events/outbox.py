"""The outbox table. A row is a bundle of events of one topic, for one partition of one queue."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from hubbub.core.attrs import to_json
from hubbub.infra.events.models import Event, partition_of
from hubbub.infra.postgres import Connection, Sql, Write, columns

# Few enough that a bundle of votes fits one page, and is stored neither compressed nor out of line.
MAX_BUNDLE = 100

# A queue is read lane by lane. Events that went to Kafka leave a receipt here until they are handled, so this
# table alone tells what is waiting.
RELAYED, ORDINARY, DEFERRED = LANES = (0, 1, 2)


class Bundle(NamedTuple):
    id: int
    lane: int
    part: int
    topic: str
    size: int
    events: Sequence[Event]  # A receipt has only their distinct first numbers.
    attempts: int
    due_at: float  # Unix time. A datetime would take as long to decode as the rest of the row.
    queue: str
    kafka_topic: str | None
    kafka_offset: int | None

    def holding(self, events: Sequence[Event]) -> "Bundle":
        return self._replace(events=events, size=len(events))


BUNDLE_COLUMNS = ", ".join(Bundle._fields)
BUNDLE_FIELDS = BUNDLE_COLUMNS.replace("due_at", "date_part('epoch', due_at)")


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
    INSERT INTO outbox (queue, part, topic, size, events, lane, due_at)
    SELECT $4, part, $1, array_length(events, 1), events, $5, coalesce(to_timestamp($6), now()) FROM ({_BUNDLES}) AS bundle
"""
_BRACES = str.maketrans("[]", "{}")


async def emit(conn: Connection, topic: str, events: Iterable[Event]) -> None:
    if bundles := _bundled(events):
        await conn.execute(_APPEND, topic, *bundles)


def emitted(topic: str, events: Collection[Event]) -> Write:
    """`emit` as a part of another write. There must be at least one event."""
    return Write(_APPEND, (topic, *_bundled(events)))


async def enqueue(conn: Connection, queue: str, topic: str, events: Iterable[Event]) -> None:
    """Like `emit`, but for one queue rather than all that the topic feeds."""
    if bundles := _bundled(events):
        await conn.execute(_ENQUEUE, topic, *bundles, queue, ORDINARY, None)


async def defer(conn: Connection, queue: str, topic: str, events: Iterable[Event], since: float) -> None:
    """Puts events behind all others of their queue, those yet to come included."""
    if bundles := _bundled(events):
        await conn.execute(_ENQUEUE, topic, *bundles, queue, DEFERRED, since)


def literal(events: Sequence[Event]) -> str:
    """Arrays of different sizes cannot nest, so each bundle travels as an array literal."""
    return to_json(events).translate(_BRACES)


def _bundled(events: Iterable[Event]) -> list[tuple[object, ...]]:
    parts: defaultdict[int, list[Event]] = defaultdict(list)
    for event in events:
        parts[partition_of(event[0])].append(event)
    return columns(
        (part, literal(of_part[start : start + MAX_BUNDLE]))
        for part, of_part in parts.items()
        for start in range(0, len(of_part), MAX_BUNDLE)
    )


async def waiting(sql: Sql, queues: Sequence[str], keys: Collection[int]) -> set[tuple[int, ...]]:
    """The first two numbers of the events in these queues, waiting or in hand, that start with one of `keys`.

    Of an event that is in Kafka, only the first number is known.
    """
    rows = await sql.fetch(
        """
        SELECT DISTINCT events[i:i][1:2] FROM outbox, generate_subscripts(events, 1) AS i
        WHERE queue = ANY ($1::text[]) AND events[i][1] IN (SELECT unnest($2::bigint[]))
        """,
        queues,
        keys,
    )
    return {tuple(events[0]) for (events,) in rows}


async def queues_with_work(sql: Sql, queues: Sequence[str], lanes: Sequence[int] = LANES) -> list[str]:
    rows = await sql.fetch(
        """
        SELECT name FROM unnest($1::text[]) AS name WHERE (
            SELECT id FROM outbox WHERE queue = name AND lane = ANY ($2::smallint[]) AND due_at <= now()
            ORDER BY lane, id LIMIT 1
        ) IS NOT NULL
        """,
        queues,
        lanes,
    )
    return [name for (name,) in rows]


async def queues_behind(sql: Sql, queues: Sequence[str], moment: datetime) -> list[str]:
    """Those that have yet to try an event from before `moment`."""
    rows = await sql.fetch(
        """
        SELECT DISTINCT name FROM unnest($1::text[]) AS name, unnest($2::smallint[]) AS its_lane WHERE $3 >= (
            SELECT due_at FROM outbox WHERE queue = name AND lane = its_lane AND attempts = 0 ORDER BY id LIMIT 1
        )
        """,
        queues,
        LANES,
        moment,
    )
    return [name for (name,) in rows]


async def lock(conn: Connection, name: str, parts: Sequence[int]) -> list[int]:
    """Those of these partitions that nobody else holds under this name. They are held until `conn` ends."""
    held: list[int] | None = await conn.fetchval(
        """
        SELECT array_agg(part) FROM unnest($2::int[]) AS part WHERE pg_try_advisory_xact_lock(hashtext($1), part)
        """,
        name,
        parts,
    )
    return held or []


async def take(
    conn: Connection, queue: str, parts: Sequence[int], lanes: Sequence[int], most: int
) -> list[Bundle]:
    """Removes the first `most` events or so, until `conn` rolls back.

    Rows are deleted rather than passed by a remembered id, because ids commit out of order.
    """
    if not parts:
        return []
    rows = await conn.fetch(
        f"""
        DELETE FROM outbox WHERE queue = $1 AND lane = ANY ($4::smallint[]) AND id = ANY (ARRAY(
            SELECT id FROM (
                SELECT id, sum(size) OVER (ORDER BY lane, id) - size AS ahead FROM outbox
                WHERE queue = $1 AND lane = ANY ($4::smallint[]) AND part = ANY ($2::int[]) AND due_at <= now()
                ORDER BY lane, id LIMIT $3::int
            ) AS oldest WHERE ahead < $3::int
        ))
        RETURNING {BUNDLE_FIELDS}
        """,
        queue,
        parts,
        most,
        lanes,
    )
    return list(map(Bundle._make, rows))


async def put_back(conn: Connection, alone: Bundle, delay: float) -> None:
    await conn.execute(
        """
        INSERT INTO outbox (queue, part, topic, size, events, attempts, due_at)
        VALUES ($1, $2, $3, 1, $4, $5, now() + make_interval(secs => $6))
        """,
        alone.queue,
        partition_of(alone.events[0][0]),
        alone.topic,
        alone.events,
        alone.attempts + 1,
        delay,
    )


async def park(conn: Connection, alone: Bundle, error: str) -> None:
    await conn.execute(
        "INSERT INTO dead_letters (queue, topic, event, error) VALUES ($1, $2, $3, $4)",
        alone.queue,
        alone.topic,
        alone.events[0],
        error,
    )
