"""A site on a primary and a synchronous standby, which is also its replica."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import asyncpg
import pytest

from hubbub.core.errors import Unavailable
from hubbub.infra.stores import open_stores
from tests.cluster.postgres import FAILOVER_SECONDS, Patroni
from tests.cluster.sites import PairDatabases, use_replica
from tests.faults.rig import send_signal
from tests.support import eventually, eventually_async
from tests.support.site import Site

pytestmark = pytest.mark.timeout(600)

CANCEL_WAITS = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    with Patroni(tmp_path_factory.mktemp("patroni")) as started:
        yield started


@pytest.fixture(scope="module")
def databases(pair):
    return PairDatabases(pair)


@pytest.fixture
def site(pair, databases, tmp_path):
    with closing(Site(tmp_path, databases)) as made:
        use_replica(made)
        yield made
        pair.start()


@contextmanager
def frozen(member):
    pids = member.server_pids()
    send_signal(pids, signal.SIGSTOP)
    try:
        yield
    finally:
        send_signal(pids, signal.SIGCONT)


async def is_on_replica(stores, **options):
    return await stores.replica.read(lambda db: db.fetchval("SELECT pg_is_in_recovery()"), **options)


async def test_reads_go_to_the_replica_only_while_it_keeps_up(pair, site):
    async def name(db):
        return tuple(await db.fetchrow("SELECT name, pg_is_in_recovery() FROM jobs"))

    async with open_stores(site.settings, statement_seconds=5) as stores:
        await eventually_async(lambda: is_on_replica(stores))
        async with stores.replica._replica.connection() as conn:
            with pytest.raises(asyncpg.ReadOnlySQLTransactionError):
                await conn.execute("DELETE FROM jobs")

        standby = pair.standby()
        standby.sql("SELECT pg_wal_replay_pause()")
        try:
            eventually(lambda: standby.sql("SELECT pg_get_wal_replay_pause_state()")[0][0] == "paused")
            await stores.db.execute("INSERT INTO jobs (name, started_at) VALUES ('fresh', now())")
            assert await is_on_replica(stores, stale=3600)
            assert await stores.replica.read(name) == ("fresh", False)
        finally:
            standby.sql("SELECT pg_wal_replay_resume()")
        await eventually_async(lambda: is_on_replica(stores, wait=5))
        assert await stores.replica.read(name, wait=5) == ("fresh", True)

        with frozen(standby):
            assert not await is_on_replica(stores)
            assert not await is_on_replica(stores, stale=3600)
        await eventually_async(lambda: is_on_replica(stores), 60)


def test_search_exports_and_rebuilds_read_there_and_the_primary_decides_what_shows(pair, site):
    site.start_worker()
    site.start_web()
    author, visitor, standby = site.member(), site.visitor(), pair.standby()
    post = author.submit(author.community(), title="Marmalade")
    site.settle()
    site.stop_worker()
    database = site.settings.database_url.rpartition("/")[2]

    def reads_of(table):
        query = "SELECT seq_scan + idx_scan FROM pg_stat_user_tables WHERE relname = $1"
        return standby.sql(query, table, database=database)[0][0]

    def found():
        return [item["id"] for item in visitor.read("/v1/search?q=marmalade")["posts"]]

    eventually(lambda: found() == [post["id"]] and reads_of("search_posts"), 60)
    assert not reads_of("votes") and not reads_of("item_votes")
    eventually(lambda: author.get("/v1/me/export").raise_for_status() and reads_of("votes"), 60)
    eventually(lambda: site.cli("rebuild") and reads_of("item_votes"), 60)

    standby.sql("SELECT pg_wal_replay_pause()")
    try:
        author.delete(f"/v1/things/{post['id']}").raise_for_status()
        eventually(lambda: not found(), 10)
    finally:
        standby.sql("SELECT pg_wal_replay_resume()")


def test_nothing_is_acknowledged_without_the_standby(pair, site):
    # A process refuses every write once one has failed, so each attempt gets a process of its own.
    urls = [site.start_web() for _ in range(5)]
    author, member = site.member(), site.member()
    community = author.community()["name"]
    post = author.submit(community)["id"]
    primary, database = pair.primary(), site.settings.database_url.rpartition("/")[2]

    def comment(url, key="once"):
        headers = {"Idempotency-Key": key}
        return member.post(f"{url}/v1/posts/{post}/comments", json={"body": key}, headers=headers)

    def join(url):
        return member.put(f"{url}/v1/communities/{community}/members/me")

    def vote(url):
        return member.put(f"{url}/v1/things/{post}/vote", json={"direction": 1})

    def with_waits_cancelled(write, url):
        with ThreadPoolExecutor(1) as thread:
            reply = thread.submit(write, url)
            while not reply.done():
                primary.sql(CANCEL_WAITS)
        return reply.result().status_code

    def comments():
        return primary.sql("SELECT FROM comments WHERE body = 'once'", database=database)

    for url in urls:
        comment(url, key=url).raise_for_status()  # It leases its ids.
    with frozen(pair.standby()):
        # The second time, each finds its rows there already.
        assert list(map(with_waits_cancelled, [comment, join] * 2, urls)) == [503] * 4
        assert len(comments()) == 1, "a cancelled wait leaves the commit in place"

        # After a time-out, writes are refused before they take a connection, and reads go on.
        assert vote(urls[4]).status_code == 503
        eventually(lambda: "standby" in vote(urls[4]).text, 60)
        assert member.read(f"{urls[4]}/v1/posts/{post}")["id"] == post
    for write, url in zip([comment, join, vote], urls, strict=False):
        eventually(lambda write=write, url=url: write(url).is_success, 60)
    assert len(comments()) == 1


async def test_a_replaced_primary_that_still_runs_is_left(pair, site, tmp_path):
    old, new = pair.primary(), pair.standby()

    async with open_stores(site.settings, statement_seconds=5) as stores:

        async def port():
            return await stores.db.fetchval("SELECT inet_server_port()")

        async def has_moved():
            try:
                return await port() == new.port
            except Unavailable:
                return False

        assert await port() == old.port
        await eventually_async(lambda: is_on_replica(stores))
        generation, timeline = await stores.valkey.current_generation(), stores.db.before_writing()
        old.kill_patroni()
        await eventually_async(has_moved, FAILOVER_SECONDS)
        assert old.sql("SELECT NOT pg_is_in_recovery()")[0][0], "it still takes itself for the primary"
        assert await stores.valkey.current_generation() != generation
        assert await stores.replica.read(lambda db: db.fetchval("SELECT inet_server_port()")) == new.port

        # Whichever host comes first in the address.
        assert site.sql("SELECT inet_server_port()")[0][0] == new.port
        old.kill()
        site.cli("backup", tmp_path / "backup.zip")
        pair.start()
        with pytest.raises(Unavailable):
            await stores.db.confirm(timeline)
        assert await stores.ids.next()

    alone = site.env | {"HUBBUB_DATABASE_URL": old.url}
    site.env, whole = alone, site.env
    assert "it is a standby" in site.cli("migrate", check=False).stderr
    site.env = whole
    site.cli("migrate")
