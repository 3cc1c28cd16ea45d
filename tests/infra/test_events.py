"""The runner, dead letters and the scheduler."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from hubbub.core.errors import Unavailable
from hubbub.infra.events import Consumer, Job, dead_letters, emit, runner
from hubbub.infra.events.scheduler import run_jobs
from hubbub.infra.postgres.database import POOL_SIZE
from hubbub.infra.stores import open_stores
from tests.support import eventually_async
from tests.support.world import in_world


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(runner, "FIRST_RETRY_SECONDS", 0.001)
    monkeypatch.setattr(runner, "OUTAGE_SECONDS", 0.01)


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


@pytest.mark.parametrize("error", [ValueError("unlucky"), FileNotFoundError("unlucky")])
async def test_a_failing_event_is_retried_then_parked_alone(stores, error):
    alone = []

    async def fussy(batch):
        await note(batch)
        if [13] in batch.of("tick"):
            alone.append(len(batch.of("tick")) == 1)
            raise error

    await send(stores, range(40))
    async with running(runner.run_consumers(stores, [Consumer("one", fussy, pace=0)])):
        assert await seen(stores) == [n for n in range(40) if n != 13]
    (letter,) = await dead_letters.oldest(stores.db, 10)
    assert (letter.queue, letter.event, letter.error) == ("one", [13], repr(error))
    assert sum(alone) == runner.MAX_ATTEMPTS
    assert await dead_letters.retry(stores.db, "other") == 0
    assert await dead_letters.retry(stores.db) == 1
    await runner.drain(stores, [Consumer("one", note)])
    assert await seen(stores) == list(range(40))


async def test_outages_are_waited_out_and_park_nothing(stores):
    calls = []

    async def unlucky(batch):
        await note(batch)
        calls.append(None)
        if len(calls) <= 2 * runner.MAX_ATTEMPTS:
            if len(calls) % 2:
                raise Unavailable("Down")
            await batch.conn.execute("SELECT pg_terminate_backend(pg_backend_pid())")

    await send(stores, range(5))
    async with running(runner.run_consumers(stores, [Consumer("one", unlucky)])):
        assert await seen(stores) == list(range(5))
    assert await dead_letters.count(stores.db) == 0


async def test_a_stuck_consumer_delays_no_other(stores):
    await send(stores, [1], ["one", "stuck"])
    consumers = [Consumer("stuck", lambda _: asyncio.Event().wait()), Consumer("one", note)]
    async with running(runner.run_consumers(stores, consumers)):
        await eventually_async(lambda: stores.db.fetchval("SELECT count(*) FROM seen"))


async def test_more_busy_queues_than_connections_all_end(stores):
    async def needs_a_second_connection(batch):
        await asyncio.sleep(0.2)
        await stores.db.execute("SELECT")
        await note(batch)

    queues = [f"queue{n}" for n in range(2 * POOL_SIZE)]
    await send(stores, [1], queues)
    async with running(
        runner.run_consumers(stores, [Consumer(q, needs_a_second_connection) for q in queues])
    ):
        assert await seen(stores) == [1] * len(queues)


async def test_an_event_that_commits_late_is_not_passed_over(stores):
    await send(stores, [])
    async with stores.db.transaction() as slow:
        await emit(slow, "tick", [(1,)])
        await send(stores, [2])
        await runner.drain(stores, [Consumer("one", note)])
    await runner.drain(stores, [Consumer("one", note)])
    assert await seen(stores) == [1, 2]


async def test_two_workers_handle_each_event_once(stores):
    await send(stores, range(5000))
    consumers = [Consumer("one", note, batch_size=300)]
    async with open_stores(stores.settings) as other:
        await asyncio.gather(runner.drain(stores, consumers), runner.drain(other, consumers))
    assert await seen(stores) == list(range(5000))


async def test_a_job_that_throws_runs_again_and_its_failure_shows(stores):
    errors_on_record = []

    async def flaky(_):
        errors_on_record.append(await stores.db.fetchval("SELECT error FROM jobs"))
        if len(errors_on_record) == 1:
            raise ValueError("unlucky")

    async def ran_thrice():
        return len(errors_on_record) >= 3

    async with running(run_jobs(stores, [Job("flaky", 0.01, flaky)])):
        await eventually_async(ran_thrice)
    assert errors_on_record[:3] == [None, "ValueError('unlucky')", None]


def test_the_dead_letters_command(new_site):
    site = new_site(web=False, worker=False)
    in_world(site, lambda world: send(world.stores, [], ["one", "other"]))
    site.sql("INSERT INTO dead_letters (queue, topic, event, error) VALUES ('one', 'tick', '{7,8}', 'Oops')")
    assert "one  tick  [7, 8]  Oops" in site.cli("dead-letters", "list").stdout
    assert "worker: 1." in site.cli("dead-letters", "retry").stdout
    assert [tuple(row) for row in site.sql("SELECT queue, events FROM outbox")] == [("one", [[7, 8]])]
    assert "No events are parked" in site.cli("dead-letters", "list").stdout
