"""What keeps an outage or a rush from piling up: time-outs, bounded queues and shared rebuilds."""

import asyncio
import os
import signal
from contextlib import suppress

import pytest

from hubbub.core.errors import Unavailable
from hubbub.features.listings import source as listing_source
from hubbub.features.listings.models import ORDERS, Owner
from hubbub.features.listings.reader import REBUILDS_AT_ONCE, ListingReader
from hubbub.features.submit import publishing
from hubbub.features.threads import source as thread_source
from hubbub.features.threads.index import ThreadIndex
from hubbub.features.votes import actions
from hubbub.infra.events import backlog
from hubbub.infra.postgres import Database
from hubbub.infra.postgres.database import POOL_SIZE
from hubbub.infra.stores import open_stores
from tests.support.waiting import eventually_async
from tests.support.world import World


async def succeeds(work):
    with suppress(Unavailable):
        await work
        return True


async def test_a_frozen_server_holds_up_neither_a_rollback_nor_the_pool(stores):
    db = await Database.connect(stores.settings.database_url, statement_seconds=1)
    frozen = []

    async def freeze_inside_a_transaction():
        async with db.transaction() as conn:
            await conn.execute("INSERT INTO jobs (name, started_at) VALUES (gen_random_uuid(), now())")
            frozen.append(conn.get_server_pid())
            os.kill(frozen[-1], signal.SIGSTOP)
            await conn.execute("SELECT")

    try:
        work = [freeze_inside_a_transaction() for _ in range(POOL_SIZE)]
        assert {type(error) for error in await asyncio.gather(*work, return_exceptions=True)} == {Unavailable}
        await eventually_async(lambda: succeeds(db.execute("SELECT")))
    finally:
        for pid in frozen:
            os.kill(pid, signal.SIGCONT)
        db.close()
    assert len(frozen) == POOL_SIZE
    assert await stores.db.fetch("SELECT * FROM jobs") == []


async def test_a_slow_statement_fails_alone_and_does_not_run_on(stores):
    db = await Database.connect(stores.settings.database_url, statement_seconds=1)
    with pytest.raises(Unavailable):
        await db.execute("SELECT pg_sleep(600)")
    assert await db.fetchval("SELECT 1") == 1
    running = "SELECT count(*) = 0 FROM pg_stat_activity WHERE query = 'SELECT pg_sleep(600)'"
    await eventually_async(lambda: stores.db.fetchval(running))
    db.close()


@pytest.fixture
def short_queues(monkeypatch):
    monkeypatch.setattr(actions, "MOST_UNCOUNTED", 20)
    monkeypatch.setattr(publishing, "ROOMY", 20)
    monkeypatch.setattr(backlog, "WRITES_BETWEEN_LOOKS", 5)
    monkeypatch.setattr(backlog, "RETRY_SECONDS", 0.2)


@pytest.mark.parametrize("queue", ["counter", "screening"])
async def test_writes_are_refused_while_the_worker_is_too_far_behind(world, short_queues, queue):
    home, author = await world.community()
    post = await world.post(author, home)
    await world.work()

    def write(number):
        if queue == "counter":
            return actions.vote(world.stores, author, post.public_id, (-1, 1)[number % 2])
        return world.comment(author, post)

    accepted = sum([bool(await succeeds(write(number))) for number in range(100)])
    assert 20 <= accepted <= 25
    assert await world.db.fetchval("SELECT sum(size) FROM outbox WHERE queue = $1", queue) == accepted
    await world.work()
    await eventually_async(lambda: succeeds(write(0)))
    await world.work()
    assert await world.drifts() == {}


def watch(monkeypatch, module, name):
    """Lets the real function run, and notes how many calls of it were under way as each began."""
    real, running, calls = getattr(module, name), [], []

    async def watched(*args):
        running.append(args)
        calls.append(len(running))
        try:
            return await real(*args)
        finally:
            running.pop()

    monkeypatch.setattr(module, name, watched)
    return calls


@pytest.mark.parametrize("valkey", ["empty", "down"])
async def test_a_cold_cache_causes_no_stampede(new_site, monkeypatch, valkey):
    site = new_site(web=False, worker=False)
    async with open_stores(site.settings) as stores:
        world = World(stores)
        home, author = await world.community()
        post = await world.post(author, home)
        comment = await world.comment(author, post)
        await world.work()
        site.flush_valkey() if valkey == "empty" else site.stop_valkey()
        listing_reads = watch(monkeypatch, listing_source, "top")
        thread_reads = watch(monkeypatch, thread_source, "records_if_short")
        listings, threads = stores.part(ListingReader), stores.part(ThreadIndex)
        owner = Owner("community", home.id)

        await asyncio.gather(*(listings.head(owner, order, 25) for order in list(ORDERS) * 100))
        trees = await asyncio.gather(*(threads.tree(post.id) for _ in range(1000)))

        # One look that found a listing missing may be answered just after its rebuild has ended.
        assert len(ORDERS) <= len(listing_reads) <= 2 * len(ORDERS)
        assert max(listing_reads) <= REBUILDS_AT_ONCE
        assert len(thread_reads) == 1
        assert all(comment.id in tree.nodes for tree in trees)
