"""The runner, dead letters and the scheduler."""

import asyncio

import pytest

from hubbub.core.errors import Unavailable
from hubbub.features.things.models import WRITTEN
from hubbub.infra.events import Consumer, Job, dead_letters, emit, partition_of, runner, sharing
from hubbub.infra.events.models import ALL_PARTS
from hubbub.infra.events.scheduler import run_jobs
from hubbub.infra.postgres.database import POOL_SIZE
from hubbub.infra.stores import open_stores
from hubbub.runtime.worker import all_consumers
from tests.support import eventually_async
from tests.support.ticks import check_that_the_flood_waited, flood, note, running, seen, send
from tests.support.world import in_world


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(runner, "FIRST_RETRY_SECONDS", 0.001)
    monkeypatch.setattr(runner, "OUTAGE_SECONDS", 0.01)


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


async def test_workers_divide_a_queue_and_take_over_from_one_that_stops(stores, monkeypatch):
    monkeypatch.setattr(sharing, "BEAT_SECONDS", 0.02)
    handled = [set(), set()]

    def worker(number):
        async def record(batch):
            handled[number].update(partition_of(n) for (n,) in batch.of("tick"))
            await note(batch)

        consumers = [Consumer("one", record, pace=0)]
        transport = sharing.SharedOutbox(stores, consumers)
        return (
            transport,
            consumers[0],
            running(transport.run(), runner.run_consumers(stores, consumers, transport)),
        )

    (first, consumer, run_first), (second, _, run_second) = worker(0), worker(1)
    whole = Consumer("one", note, undivided=True)

    async def divided():
        return len(first.parts(consumer)) == len(second.parts(consumer)) == 4

    # A worker that was killed, and one that runs another queue, get no share.
    await stores.db.execute(
        "INSERT INTO workers VALUES (1, now() - interval '5 s', '{one}'), (2, now(), '{other}')"
    )
    async with run_first:
        async with run_second:
            await eventually_async(divided)
            assert sorted([first.parts(whole), second.parts(whole)]) == [(), ALL_PARTS]
            await send(stores, range(80))
            assert await seen(stores) == list(range(80))
            assert len(handled[0]) == len(handled[1]) == 4 and handled[0].isdisjoint(handled[1])
        await send(stores, range(80, 160))
        assert await seen(stores) == list(range(160))


async def test_a_flood_about_one_thing_waits_behind_the_others(stores):
    consumer, batches = await flood(stores)
    await runner.drain(stores, [consumer])
    await check_that_the_flood_waited(stores, batches)


async def test_a_flooded_thread_is_screened_after_a_quiet_one(world):
    community, author = await world.community()
    hot, quiet = await world.post(author, community), await world.post(author, community)
    await world.work()
    ids = await world.old_comments(hot.post_id, [None] * 1500)
    async with world.db.transaction() as conn:
        await conn.execute("UPDATE comments SET screened = 0")
        await emit(conn, WRITTEN, [(hot.post_id, id_) for id_ in ids])
    await world.comment(author, quiet)
    (screening,) = (each for each in all_consumers() if each.queue == "screening")
    passed, count = 0, "SELECT count(*) FROM comments WHERE post_id = $1 AND screened > 0"
    while not await world.db.fetchval(count, quiet.post_id):
        passed = await world.db.fetchval(count, hot.post_id)
        assert await runner.run_batch(world.stores, screening)
    assert passed <= 300
    await world.work("screening")
    assert await world.db.fetchval(count, hot.post_id) == 1500


def test_events_left_in_kafka_stop_no_worker_and_are_left_out_of_no_backup(new_site, tmp_path):
    site = new_site(web=False, worker=False)
    site.sql(
        "INSERT INTO outbox (queue, lane, part, topic, size, events, kafka_topic, kafka_offset) "
        "VALUES ('screening', 0, 1, 'thing_written', 3, '{{1}}', 'elsewhere', 0)"
    )
    site.start_worker()
    site.worker.wait_until(lambda: "hubbub kafka recall" in site.worker.output)
    refused = site.cli("backup", tmp_path / "site.zip", check=False)
    assert refused.returncode == 1 and "still in Kafka" in refused.stderr
    assert "Given up: 3." in site.cli("kafka", "abandon", "--yes").stdout
    site.settle()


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
