"""Events through a real Kafka broker."""

import asyncio
import signal
from contextlib import asynccontextmanager

import pytest
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from hubbub.features.access.viewer import VISITOR
from hubbub.features.listings.models import EVERYTHING, HOT
from hubbub.features.threads import queries as threads
from hubbub.features.votes import consumers as votes
from hubbub.infra.events import Consumer, dead_letters, partition_of, receipts, runner
from hubbub.infra.events.kafka.groups import Groups
from hubbub.infra.events.kafka.relay import run_relay
from hubbub.infra.events.kafka.topics import Topics
from hubbub.infra.events.outbox import ORDINARY
from hubbub.infra.metrics import readings
from hubbub.infra.stores import open_stores
from tests.cluster.kafka import Kafka
from tests.support import eventually_async
from tests.support.commands import Running, tied_to_this_run
from tests.support.database import run
from tests.support.ticks import check_that_the_flood_waited, flood, note, running, seen, send
from tests.support.waiting import eventually
from tests.support.world import World, in_world

pytestmark = pytest.mark.timeout(400)

PATIENCE = 120
ONE = Consumer("one", note, pace=0)


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with Kafka(tmp_path_factory.mktemp("kafka")) as started:
        yield started


@pytest.fixture
def kafka_site(new_site, broker):
    return lambda: new_site(web=False, worker=False, kafka_brokers=broker.address)


@pytest.fixture
async def stores(kafka_site):
    async with open_stores(kafka_site().settings) as opened:
        yield opened


@asynccontextmanager
async def working(stores, consumer, parts=8):
    """A worker in this process, once it has its share."""
    groups = Groups(stores, [consumer])

    async def joined():
        return len(groups.parts(consumer)) == parts

    loops = groups.run(), run_relay(stores, [consumer]), runner.run_consumers(stores, [consumer], groups)
    async with running(*loops):
        await eventually_async(joined, PATIENCE)
        yield groups


async def relay_all(stores, consumer=ONE):
    query = f"SELECT count(*) = 0 FROM outbox WHERE lane = {ORDINARY}"
    async with running(run_relay(stores, [consumer])):
        await eventually_async(lambda: stores.db.fetchval(query), PATIENCE)


@asynccontextmanager
async def admin_of(broker):
    admin = AIOKafkaAdminClient(bootstrap_servers=broker.address)
    await admin.start()
    try:
        yield admin
    finally:
        await admin.close()


async def activity(world, voters=20):
    """A post, with a comment and a vote from each of some members."""
    community, author = await world.community()
    post = await world.post(author, community)
    await world.listing(EVERYTHING, HOT)
    await threads.thread(world.stores, author, post.id)
    for member in await world.members(voters):
        await world.vote(member, post)
        await world.comment(member, post)
    return post


def check_handled(site, *posts):
    async def check(world):
        for post in posts:
            assert await world.db.fetchval("SELECT ups FROM posts WHERE id = $1", post.id) == 21
            assert len((await threads.thread(world.stores, VISITOR, post.id)).comments) == 20
            assert post.id in await world.listing(EVERYTHING, HOT)
        assert await world.drifts() == {}
        assert not await dead_letters.count(world.db)

    site.settle(PATIENCE)
    in_world(site, check)


def leave_in_kafka(site):
    site.start_worker("relay")
    eventually(lambda: not site.sql(f"SELECT FROM outbox WHERE lane = {ORDINARY}"), PATIENCE)
    site.stop_worker()
    assert site.sql("SELECT FROM outbox")


async def test_events_flow_and_offsets_follow_the_transaction(stores, broker):
    entered, may_end = asyncio.Event(), asyncio.Event()

    async def slow(batch):
        await note(batch)
        entered.set()
        await may_end.wait()

    topic = await stores.part(Topics).name("one")
    await send(stores, range(80))
    await relay_all(stores)
    assert next(queue.depth for queue in await readings.queues(stores.db) if queue.name == "one") == 80
    async with working(stores, Consumer("one", slow)), admin_of(broker) as admin:

        async def committed():
            return [each.offset for each in (await admin.list_consumer_group_offsets(topic)).values()]

        async def all_committed():
            return len(await committed()) == 8

        await entered.wait()
        await asyncio.sleep(2)
        assert await committed() == []
        may_end.set()
        assert await seen(stores) == list(range(80))
        await eventually_async(all_committed)
        assert min(await committed()) >= 1
        (described,) = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, topic)])
        config = {entry[0]: entry[1] for entry in described.resources[0][4]}
        assert (config["retention.ms"], config["flush.messages"]) == ("604800000", "1")


async def test_a_message_sent_twice_is_handled_once(stores):
    await send(stores, range(80))
    await relay_all(stores)
    assert await receipts.recall(stores) == 80  # Kafka keeps the messages, as after a relay that failed.
    async with working(stores, ONE):
        assert await seen(stores) == list(range(80))


async def test_a_poison_event_is_parked_alone_and_retried(stores, monkeypatch):
    monkeypatch.setattr(runner, "FIRST_RETRY_SECONDS", 0.001)
    poison = [[13]]

    async def fussy(batch):
        await note(batch)
        assert not any(event in poison for event in batch.of("tick"))

    await send(stores, range(40))
    async with working(stores, Consumer("one", fussy, pace=0)):
        assert await seen(stores) == [n for n in range(40) if n != 13]
        assert [letter.event for letter in await dead_letters.oldest(stores.db, 10)] == [[13]]
        poison.clear()
        assert await dead_letters.retry(stores.db) == 1
        assert await seen(stores) == list(range(40))


async def test_a_flood_about_one_thing_waits_behind_the_others(stores):
    consumer, batches = await flood(stores)
    await relay_all(stores, consumer)
    async with working(stores, consumer):
        await check_that_the_flood_waited(stores, batches)


async def test_two_workers_divide_the_partitions(stores):
    handled = [set(), set()]

    def consumer(number):
        async def record(batch):
            handled[number].update(partition_of(n) for (n,) in batch.of("tick"))
            await note(batch)

        return Consumer("one", record, pace=0)

    async with working(stores, consumer(0)):
        async with working(stores, consumer(1), parts=4):
            await send(stores, range(5000))
            assert await seen(stores) == list(range(5000))
            assert len(handled[0]) == len(handled[1]) == 4 and handled[0].isdisjoint(handled[1])
        await send(stores, range(5000, 5080))
        assert await seen(stores) == list(range(5080))


async def test_sites_on_one_broker_keep_apart(stores, kafka_site):
    async with open_stores(kafka_site().settings) as other, working(stores, ONE), working(other, ONE):
        await send(stores, range(40))
        await send(other, range(100, 140))
        assert (await seen(stores), await seen(other)) == (list(range(40)), list(range(100, 140)))


def test_writes_go_on_while_the_broker_is_dead(kafka_site, broker):
    site = kafka_site()
    before = in_world(site, activity)
    leave_in_kafka(site)
    site.start_worker()
    check_handled(site, before)
    broker.kill()
    try:
        during = in_world(site, activity)
        site.worker.wait_until(lambda: "kafka unavailable" in site.worker.output)
        assert site.sql("SELECT ups FROM posts WHERE id = $1", during.id)[0][0] < 21
    finally:
        broker.start()
    check_handled(site, before, during)


def test_relayed_events_outlive_a_killed_broker_and_a_worker_stops_without_it(kafka_site, broker):
    site = kafka_site()
    site.start_worker("relay", "media")
    post = in_world(site, activity)
    eventually(lambda: not site.sql(f"SELECT FROM outbox WHERE lane = {ORDINARY}"), PATIENCE)
    broker.kill()
    try:
        later = in_world(site, activity)
        site.worker.wait_until(lambda: "kafka unavailable" in site.worker.output)
        assert site.worker.stop() == 0
        site.stop_worker()
        assert "Kafka is not answering" in site.cli("kafka", "recall", check=False).stderr
        site.start_worker()
    finally:
        broker.start()
    check_handled(site, post, later)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_worker_killed_or_frozen_mid_batch_loses_and_doubles_nothing(kafka_site, how):
    site = kafka_site()
    post = in_world(site, activity)
    leave_in_kafka(site)
    command = [*tied_to_this_run(), "worker", "--only", "counter"]
    first = Running(command, site.folder / "first.log", env=site.env)

    async def catch_mid_batch(world):
        async with world.db.transaction() as conn:
            await conn.execute("SELECT FROM posts WHERE id = $1 FOR UPDATE", post.id)
            blocked = "SELECT pid FROM pg_stat_activity WHERE $1 = ANY (pg_blocking_pids(pid))"
            session = await eventually_async(
                lambda: world.db.fetchval(blocked, conn.get_server_pid()), PATIENCE
            )
            first.process.send_signal(how)
        (counter,) = votes.CONSUMERS
        async with working(world.stores, counter) as successor:
            if how == signal.SIGSTOP:
                # It has the group's partitions, but not the frozen transaction's locks, until that times out.
                assert await runner.run_batch(world.stores, counter, successor) == 0
                assert await world.db.fetchval("SELECT ups FROM posts") == 1
                await world.db.execute("SELECT pg_terminate_backend($1)", session)
            await eventually_async(lambda: world.db.fetchval("SELECT ups = 21 FROM posts"), PATIENCE)

    try:
        in_world(site, catch_mid_batch)
        first.process.send_signal(signal.SIGCONT)
        site.start_worker()
        check_handled(site, post)
    finally:
        first.stop(signal.SIGKILL)


def test_switching_on_and_off_loses_nothing(kafka_site):
    site = kafka_site()
    with_kafka = site.env
    without = {name: value for name, value in with_kafka.items() if name != "HUBBUB_KAFKA_BROKERS"}
    first = in_world(site, activity)
    leave_in_kafka(site)
    site.env = without
    site.start_worker()
    second = in_world(site, activity)
    site.worker.wait_until(lambda: "hubbub kafka recall" in site.worker.output)
    site.env = with_kafka
    assert "Brought back from Kafka" in site.cli("kafka", "recall").stdout
    check_handled(site, first, second)


def test_check_and_backup_know_of_events_in_flight(kafka_site, new_site, tmp_path):
    site = kafka_site()
    post = in_world(site, activity)
    in_world(site, lambda world: world.work("screening"))
    leave_in_kafka(site)
    assert in_world(site, World.drifts) == {}
    site.cli("backup", tmp_path / "site.zip")
    copy = new_site(web=False, worker=False)
    copy.cli("restore", tmp_path / "site.zip")
    # As an import or the demo does, with no worker.
    for each in (copy, site):
        in_world(each, World.work)
        check_handled(each, post)


def test_events_that_kafka_lost_are_named_and_can_be_given_up(kafka_site, broker):
    site = kafka_site()
    post = in_world(site, activity)
    leave_in_kafka(site)

    async def delete_topics():
        async with admin_of(broker) as admin:
            await admin.delete_topics(topics)

    topics = [row[0] for row in site.sql("SELECT DISTINCT kafka_topic FROM outbox")]
    run(delete_topics())
    site.start_worker()
    later = in_world(site, activity)
    site.worker.wait_until(lambda: "Kafka lacks events" in site.worker.output)
    shown = "SELECT FROM comments WHERE post_id = $1 AND screened > 0"
    eventually(lambda: len(site.sql(shown, later.id)) == 20, PATIENCE)
    site.stop_worker()
    assert "Still in Kafka" in site.cli("kafka", "recall", check=False).stderr
    assert site.cli("kafka", "abandon", check=False).returncode == 1
    site.cli("kafka", "abandon", "--yes")
    site.start_worker()
    site.settle(PATIENCE)
    site.cli("rebuild")
    check_handled(site, post, later)
