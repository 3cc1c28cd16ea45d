"""The one loop behind every consumer: take a batch, call the handler, acknowledge."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence

import structlog

from hubbub.core.errors import Unavailable
from hubbub.infra.events import outbox, quota, receipts
from hubbub.infra.events.models import Batch, Consumer, Event
from hubbub.infra.events.outbox import RELAYED, Bundle
from hubbub.infra.events.transport import Transport
from hubbub.infra.postgres import Connection
from hubbub.infra.postgres.database import POOL_SIZE, atomic, is_outage
from hubbub.infra.stores import Stores

# Polling, because NOTIFY would make all committing writers queue for one lock.
POLL_SECONDS = 0.05
OUTAGE_SECONDS = 0.5
MAX_ATTEMPTS = 5
FIRST_RETRY_SECONDS = 0.25
# Each batch holds a connection, and its handler may need a second. If batches held them all, none could end.
BATCHES_AT_ONCE = POOL_SIZE - 2

log = structlog.get_logger()


async def run_consumers(
    stores: Stores, consumers: Sequence[Consumer], transport: Transport | None = None
) -> None:
    """Runs until cancelled. Each queue's batches run on their own, so a slow consumer delays no other."""
    idle = {consumer.queue: consumer for consumer in consumers}
    transport = transport or stores.part(Transport)
    turns = asyncio.Semaphore(BATCHES_AT_ONCE)

    async def work(consumer: Consumer) -> None:
        try:
            await _catch_up(stores, consumer, transport, turns)
        except Exception as error:
            if not is_outage(error):
                log.exception("consumer failed", queue=consumer.queue)
            await asyncio.sleep(OUTAGE_SECONDS)
        idle[consumer.queue] = consumer

    async with asyncio.TaskGroup() as tasks:
        while True:
            try:
                for queue in await outbox.queues_with_work(stores.db, list(idle), transport.lanes):
                    tasks.create_task(work(idle.pop(queue)))
            except Unavailable:
                await asyncio.sleep(OUTAGE_SECONDS)
            await asyncio.sleep(POLL_SECONDS)


async def drain(stores: Stores, consumers: Sequence[Consumer]) -> None:
    """Handles events until these queues have none due. Safe beside a running worker."""
    by_queue = {consumer.queue: consumer for consumer in consumers}
    while queues := await outbox.queues_with_work(stores.db, list(by_queue)):
        if not sum([await run_batch(stores, by_queue[queue]) for queue in queues]):
            await asyncio.sleep(POLL_SECONDS)


async def _catch_up(
    stores: Stores, consumer: Consumer, transport: Transport, turns: asyncio.Semaphore
) -> None:
    while True:
        began = time.monotonic()
        async with turns:
            taken = await run_batch(stores, consumer, transport)
        if taken < consumer.batch_size:
            await asyncio.sleep(began + consumer.pace - time.monotonic())
            return


async def run_batch(stores: Stores, consumer: Consumer, transport: Transport | None = None) -> int:
    """Returns how many events it took. An outage raises, and leaves them all in the queue."""
    transport = transport or stores.part(Transport)
    if not (parts := transport.parts(consumer)):
        return 0
    async with stores.db.transaction() as conn:
        parts = await outbox.lock(conn, consumer.queue, parts)
        taken = await outbox.take(conn, consumer.queue, parts, transport.lanes, consumer.batch_size)
        bundles = await _opened(conn, transport, taken)
        if due := await quota.apply(conn, consumer, bundles):
            await _deliver(stores, conn, consumer, due)
    await transport.acknowledge(consumer, bundles)
    return sum(bundle.size for bundle in taken)


async def _opened(conn: Connection, transport: Transport, taken: list[Bundle]) -> list[Bundle]:
    """With each receipt's events in its place."""
    if not (relayed := [bundle for bundle in taken if bundle.lane == RELAYED]):
        return taken
    found = await transport.read(relayed)
    await receipts.keep_missing(conn, [receipt for receipt in relayed if receipt.id not in found])
    opened = [receipt._replace(events=found[receipt.id]) for receipt in relayed if receipt.id in found]
    return opened + [bundle for bundle in taken if bundle.lane != RELAYED]


async def _deliver(stores: Stores, conn: Connection, consumer: Consumer, bundles: list[Bundle]) -> None:
    """Halves a failing batch until the events at fault stand alone."""
    by_topic: defaultdict[str, list[Event]] = defaultdict(list)
    for bundle in bundles:
        by_topic[bundle.topic] += bundle.events
    try:
        async with atomic(conn):
            await consumer.handle(Batch(stores, conn, by_topic))
    except Exception as error:
        if is_outage(error):
            raise
        singles = [bundle.holding([event]) for bundle in bundles for event in bundle.events]
        if len(singles) == 1:
            await _set_aside(conn, singles[0], error)
            return
        middle = len(singles) // 2
        await _deliver(stores, conn, consumer, singles[:middle])
        await _deliver(stores, conn, consumer, singles[middle:])


async def _set_aside(conn: Connection, alone: Bundle, error: Exception) -> None:
    if alone.attempts + 1 < MAX_ATTEMPTS:
        log.warning("event failed", queue=alone.queue, topic=alone.topic, error=repr(error))
        await outbox.put_back(conn, alone, FIRST_RETRY_SECONDS * 2**alone.attempts)
    else:
        log.error("event parked", queue=alone.queue, topic=alone.topic, exc_info=error)
        await outbox.park(conn, alone, repr(error))
