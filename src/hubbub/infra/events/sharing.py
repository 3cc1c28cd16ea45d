"""Divides each queue's partitions among the workers that run it. A heartbeat in a table says who they are."""

import asyncio
import secrets
import zlib
from collections.abc import Sequence
from contextlib import suppress

import structlog

from hubbub.core.errors import Unavailable
from hubbub.infra.events import outbox
from hubbub.infra.events.models import ALL_PARTS, Consumer
from hubbub.infra.events.outbox import DEFERRED, ORDINARY, RELAYED
from hubbub.infra.events.transport import LEFT_IN_KAFKA, Transport
from hubbub.infra.postgres import Database
from hubbub.infra.stores import Stores

BEAT_SECONDS = 1.0
# How long a killed or frozen worker's partitions wait for the others.
GONE_SECONDS = 3.0
LEAVE_SECONDS = 1.0
REMINDER_SECONDS = 60.0

_BEAT = """
    WITH me AS (
        INSERT INTO workers (id, seen_at, queues) VALUES ($1, now(), $2)
        ON CONFLICT (id) DO UPDATE SET seen_at = now()
    ), long_gone AS (DELETE FROM workers WHERE id <> $1 AND seen_at < now() - interval '1 hour')
    SELECT id, queues FROM workers WHERE id <> $1 AND seen_at > now() - make_interval(secs => $3)
"""

log = structlog.get_logger()


class Membership:
    def __init__(self, db: Database, queues: Sequence[str]) -> None:
        self._db = db
        self._queues = queues
        self._id = secrets.randbits(63)
        self._others: dict[int, list[str]] = {}

    async def run(self) -> None:
        """Runs until cancelled."""
        try:
            while True:
                with suppress(Unavailable):
                    rows = await self._db.fetch(_BEAT, self._id, self._queues, GONE_SECONDS)
                    self._others = {row["id"]: row["queues"] for row in rows}
                await asyncio.sleep(BEAT_SECONDS)
        finally:
            with suppress(Unavailable, TimeoutError):
                async with self._db.connection() as conn:
                    await conn.execute("DELETE FROM workers WHERE id = $1", self._id, timeout=LEAVE_SECONDS)

    def parts(self, queue: str, *, undivided: bool = False) -> Sequence[int]:
        members = sorted([self._id, *(id_ for id_, queues in self._others.items() if queue in queues)])
        # Each queue starts at another worker, so that the shares left over do not all fall to the first.
        rank = (members.index(self._id) + zlib.crc32(queue.encode())) % len(members)
        if undivided:
            return () if rank else ALL_PARTS
        return ALL_PARTS[rank :: len(members)]


class SharedOutbox(Transport):
    """A worker's transport without Kafka."""

    lanes = (ORDINARY, DEFERRED)

    def __init__(self, stores: Stores, consumers: Sequence[Consumer]) -> None:
        super().__init__(stores)
        self._queues = [consumer.queue for consumer in consumers]
        self._membership = Membership(stores.db, self._queues)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._membership.run())
            while True:
                with suppress(Unavailable):
                    if queues := await outbox.queues_with_work(self.stores.db, self._queues, [RELAYED]):
                        log.error(LEFT_IN_KAFKA, queues=queues)
                await asyncio.sleep(REMINDER_SECONDS)

    def parts(self, consumer: Consumer) -> Sequence[int]:
        return self._membership.parts(consumer.queue, undivided=consumer.undivided)
