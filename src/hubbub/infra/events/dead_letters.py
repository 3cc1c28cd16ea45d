"""Events that kept failing, and were parked."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from hubbub.infra.events import outbox
from hubbub.infra.events.models import Event
from hubbub.infra.postgres import Database, Sql

RETRIED_AT_ONCE = 5000


class DeadLetter(NamedTuple):
    id: int
    parked_at: datetime
    queue: str
    topic: str
    event: Event
    error: str


async def count(sql: Sql, queue: str | None = None) -> int:
    return int(
        await sql.fetchval("SELECT count(*) FROM dead_letters WHERE queue = coalesce($1, queue)", queue)
    )


async def oldest(sql: Sql, limit: int, queue: str | None = None) -> list[DeadLetter]:
    rows = await sql.fetch(
        f"""
        SELECT {", ".join(DeadLetter._fields)} FROM dead_letters WHERE queue = coalesce($1, queue)
        ORDER BY id LIMIT $2
        """,
        queue,
        limit,
    )
    return [DeadLetter(*row) for row in rows]


async def retry(db: Database, queue: str | None = None) -> int:
    """Puts each back in the one queue where it failed, and returns how many. One parked again meanwhile stays."""
    newest = await db.fetchval("SELECT max(id) FROM dead_letters")
    total = 0
    while True:
        async with db.transaction() as conn:
            rows = await conn.fetch(
                """
                DELETE FROM dead_letters WHERE id = ANY (ARRAY(
                    SELECT id FROM dead_letters WHERE queue = coalesce($1, queue) AND id <= $2 ORDER BY id LIMIT $3
                )) RETURNING queue, topic, event
                """,
                queue,
                newest,
                RETRIED_AT_ONCE,
            )
            grouped: defaultdict[tuple[str, str], list[Event]] = defaultdict(list)
            for its_queue, topic, event in rows:
                grouped[its_queue, topic].append(event)
            for (its_queue, topic), events in grouped.items():
                await outbox.enqueue(conn, its_queue, topic, events)
        if not rows:
            return total
        total += len(rows)
