"""A site on six Valkey nodes, while they fail over and trade slots."""

import asyncio
from contextlib import closing

import pytest

from hubbub.infra.stores import open_stores
from hubbub.infra.valkey import Script, ValkeyDown
from tests.cluster.sites import SiteOnCluster
from tests.cluster.valkey import ValkeyCluster
from tests.support import eventually, eventually_async
from tests.support.commands import START_SECONDS

ECHO = Script("redis.call('SET', KEYS[1], ARGV[1]) return ARGV[1]")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ValkeyCluster(tmp_path_factory.mktemp("valkey")) as started:
        yield started


@pytest.fixture
def site(cluster, databases, tmp_path):
    with closing(SiteOnCluster(tmp_path, databases, cluster)) as made:
        made.flush_valkey()
        yield made


@pytest.fixture
async def valkey(site):
    async with open_stores(site.settings) as stores:
        yield stores.valkey


async def when_up(ask):
    async def attempt():
        try:
            return await ask()
        except ValkeyDown:
            return None

    return await eventually_async(attempt, START_SECONDS)


def keys_on(node, pattern):
    return node("KEYS", pattern)


async def test_pipelines_scripts_and_scans_span_the_nodes(cluster, valkey):
    keys = [f"spread:{n}" for n in range(300)]
    for node in cluster.primaries():
        node("SCRIPT", "FLUSH")
    assert await valkey.pipeline([ECHO([key], key) for key in keys]) == [key.encode() for key in keys]
    assert all(keys_on(node, "spread:*") for node in cluster.primaries())
    # More callers than there are connections.
    assert await asyncio.gather(*(valkey.call(("GET", key)) for key in keys)) == [k.encode() for k in keys]

    found, cursor = set(), ()
    while cursor is not None:
        some, cursor = await valkey.scan("spread:*", cursor, 20)
        found.update(some)
    assert found == {key.encode() for key in keys}


async def test_one_node_alone_in_the_address_is_refused_by_name(cluster, site):
    settings = site.settings.from_env(site.env | {"HUBBUB_VALKEY_URL": cluster.url.split(",")[0]})
    async with open_stores(settings) as stores:
        with pytest.raises(ValkeyDown) as refusal:
            await stores.valkey.generation()
    assert "List two or more" in str(refusal.value.__cause__)


async def test_a_replica_that_takes_over_starts_a_new_generation(cluster, site, valkey):
    before = await valkey.current_generation()
    await valkey.call(ECHO(["kept"], "old"))
    cluster.primary_of("kept").kill()
    with pytest.raises(ValkeyDown):
        await valkey.current_generation()
    after = await when_up(valkey.current_generation)
    assert await valkey.call(ECHO(["kept"], "new")) == b"new"
    async with open_stores(site.settings) as newcomer:
        assert before != after == await when_up(newcomer.valkey.current_generation)

    # A planned switch, of which a process learns from no error.
    cluster.start()
    after = await when_up(valkey.current_generation)
    replica = next(node for node in cluster.members if not node.is_primary())
    replica("CLUSTER", "FAILOVER")
    eventually(replica.is_primary)
    assert await when_up(valkey.current_generation) not in (before, after)


def test_listings_stay_right_while_their_slot_moves(cluster, site):
    site.start_worker()
    site.start_web()
    author, visitor = site.member(), site.visitor()
    community = author.community()
    posts = []

    def post_one_more():
        posts.insert(0, author.submit(community)["id"])

    def is_listed():
        listed = visitor.read(f"/v1/communities/{community['name']}/posts?sort=new")["posts"]
        return [post["id"] for post in listed] == posts

    post_one_more()
    site.settle()
    eventually(is_listed)
    post_one_more()
    site.settle()
    (key,) = [key for node in cluster.primaries() for key in keys_on(node, "*:listing:{community*:new:0")]
    slot, source = cluster.slot_of(key), cluster.primary_of(key)
    target = next(node for node in cluster.primaries() if node is not source)

    def move(*keys):
        source("MIGRATE", "127.0.0.1", target.port, "", 0, 10_000, "KEYS", *keys)

    target("CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)
    source("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)
    move(key)
    source("CONFIG", "RESETSTAT")
    eventually(is_listed)
    post_one_more()
    # The worker's script needs keys on both nodes now. It must wait, rather than skip the set or give up.
    eventually(lambda: b"errorstat_ERR" in source("INFO", "errorstats"))
    move(*source("CLUSTER", "GETKEYSINSLOT", slot, 100))
    for node in (target, source):
        node("CLUSTER", "SETSLOT", slot, "NODE", target.id)
    site.settle()
    assert target("ZCARD", key) == len(posts) + 1, "the same set goes on, with its floor"
    eventually(is_listed)
    assert not site.sql("SELECT FROM dead_letters")

    site.cli("check")
    target("ZPOPMAX", key)
    assert "lacks" in site.cli("check", check=False).stdout


def test_rate_limits_are_shared_through_it(cluster, databases, tmp_path):
    with closing(SiteOnCluster(tmp_path, databases, cluster, rate_limits=True)) as site:
        urls = [site.start_web(), site.start_web()]
        guess = {"username": "nobody", "password": "not the password"}
        visitor = site.visitor()
        statuses = [visitor.post(f"{urls[n % 2]}/v1/sessions", json=guess).status_code for n in range(12)]
    assert (statuses[0], statuses[-1]) == (401, 429)
