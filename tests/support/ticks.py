"""A queue of numbered events, and what must hold for it on every transport."""

import asyncio
from contextlib import asynccontextmanager

from hubbub.infra.events import Consumer, emit
from tests.support import eventually_async


@asynccontextmanager
async def running(*coroutines):
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        yield
        assert not any(task.done() for task in tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def send(stores, numbers, queues=("one",)):
    async with stores.db.transaction() as conn:
        await conn.execute("CREATE TABLE IF NOT EXISTS seen (n bigint)")
        await conn.execute(
            "INSERT INTO routes SELECT 'tick', unnest($1::text[]) ON CONFLICT DO NOTHING", queues
        )
        await emit(conn, "tick", [(n,) for n in numbers])


async def note(batch):
    await batch.conn.execute("INSERT INTO seen SELECT unnest($1::bigint[])", [n for (n,) in batch.of("tick")])


async def seen(stores):
    await eventually_async(lambda: stores.db.fetchval("SELECT count(*) = 0 FROM outbox"))
    return sorted(n for (n,) in await stores.db.fetch("SELECT n FROM seen"))


async def flood(stores):
    """Sends 3,000 events about one thing, then one about another of its partition. Returns a consumer, and its batches."""
    batches = []

    async def record(batch):
        batches.append([n for (n,) in batch.of("tick")])
        await note(batch)

    await send(stores, [8] * 3000)
    await send(stores, [16])
    return Consumer("one", record, pace=0, batch_size=500, quota=20), batches


async def check_that_the_flood_waited(stores, batches):
    assert await seen(stores) == [8] * 3000 + [16]
    turn = next(index for index, batch in enumerate(batches) if 16 in batch)
    assert sum(map(len, batches[:turn])) <= 6 * 20
    assert len(batches) <= 13  # Once nobody else waits, the flood gets whole batches.
