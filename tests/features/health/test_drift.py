"""`check` finds every kind of drift and nothing else, and `rebuild` repairs it."""

import asyncio
import random
from contextlib import suppress

import pytest

from hubbub.core.errors import Problem
from hubbub.features.access.standing import load_viewers
from hubbub.features.access.viewer import VISITOR
from hubbub.features.feeds.following import following
from hubbub.features.health import consumers as job
from hubbub.features.listings import sets
from hubbub.features.listings.models import EVERYTHING, HOT, ORDERS, Order, Owner
from hubbub.features.membership import actions as membership
from hubbub.features.moderation import removal
from hubbub.features.preferences.following import follow
from hubbub.features.things import actions, changes
from hubbub.features.things.models import Ref
from hubbub.features.threads import log
from hubbub.features.threads import queries as threads
from hubbub.infra.events.runner import run_batch
from hubbub.infra.stores import open_stores
from hubbub.runtime.worker import all_consumers
from tests.support.world import World, in_world


async def small_site(world):
    community, author = await world.community()
    (voter,) = await world.members(1)
    post = await world.post(author, community)
    comment = await world.comment(author, post)
    await world.vote(voter, post)
    await world.vote(voter, comment, -1)
    await world.work()
    await world.listing(EVERYTHING, HOT)
    await threads.thread(world.stores, VISITOR, post.id)
    return post


async def totals(world):
    queries = ("ups, downs, num_comments FROM posts", "ups, downs FROM comments", "* FROM karma")
    return [await world.db.fetch(f"SELECT {query}") for query in (*queries, "members FROM communities")]


async def test_each_kind_of_damage_is_named_and_repaired(world):
    post = await small_site(world)
    valkey, right = world.stores.valkey, await totals(world)
    generation = await valkey.generation()
    listing, thread = sets.key_of(generation, EVERYTHING, HOT), log.key_of(generation, post.id)
    for structure, words, damage in [
        ("votes", "not counted as it was cast", "DELETE FROM item_votes WHERE earns_karma"),
        ("votes", "not counted as it was cast", "UPDATE item_votes SET direction = -direction"),
        ("votes", "not counted as it was cast", "UPDATE item_votes SET version = 99"),
        (
            "counted votes",
            "never cast",
            "INSERT INTO item_votes (post_id, comment_id, account_id, direction, earns_karma) "
            "SELECT id, 0, 5, 1, true FROM posts",
        ),
        (
            "post scores",
            f"{post.public_id} has 9 up and 0 down; its votes make 2",
            "UPDATE posts SET ups = 9",
        ),
        ("comment scores", "1 up and 0 down; its votes make 1 and 1", "UPDATE comments SET downs = 0"),
        ("karma", "the votes make 1 and -1", "DELETE FROM karma"),
        ("comment counts", "counts 4 comments and has 1", "UPDATE posts SET num_comments = 4"),
        ("member counts", "counts 0 members and has 1", "UPDATE communities SET members = 0"),
        ("follow counts", "counts 3 followers", "INSERT INTO follow_counts SELECT id, 3, 1 FROM accounts"),
        ("unread counts", "counts 7 unread", "UPDATE accounts SET unread = 7"),
        ("listings", f"lacks {post.public_id}", ("ZREM", listing, f"{post.id:016x}")),
        ("listings", "misplaces", ("ZADD", listing, 5, f"{post.id:016x}")),
        ("listings", "should not hold", ("ZADD", listing, 5, f"{77:016x}")),
        ("listings", "lost its floor", ("ZREM", listing, "!")),
        ("listings", "damaged", ("SET", listing, "junk")),
        ("listings", "unknown to the worker", ("DEL", f"{await valkey.site_prefix()}:listing-owners")),
        ("threads", "damaged", ("APPEND", thread, "junk")),
        ("threads", "is wrong about", ("SETRANGE", thread, log.HEADER_BYTES + 28, b"\0\0\0\7")),
        ("threads", "should not hold", ("APPEND", thread, b"\1" * 40)),
    ]:
        await (world.db.execute(damage) if isinstance(damage, str) else valkey.call(damage))
        assert words in (await world.drifts())[structure][0]
        await asyncio.gather(world.drifts(repair=True), world.drifts(repair=True))
        await world.work()
        assert len((await threads.thread(world.stores, VISITOR, post.id)).comments) == 1
        assert (await world.drifts(), await totals(world)) == ({}, right), damage


async def test_lost_events_are_drift_and_waiting_ones_are_not(world):
    post = await small_site(world)
    (member,) = await world.members(1)
    await world.vote(member, post)
    await world.comment(member, post)
    assert await world.drifts() == {}
    await world.work("screening")
    assert await world.drifts() == {}
    await world.db.execute("DELETE FROM outbox")
    assert set(await world.drifts()) == {"votes", "threads", "search of comments"}
    await world.drifts(repair=True)
    await world.work()
    assert await world.drifts() == {}
    assert await world.db.fetchval("SELECT ups FROM posts") == 3


async def test_a_lost_push_to_a_following_feed_is_drift_and_a_waiting_one_is_not(world):
    community, author = await world.community()
    (reader,) = await world.members(1)
    await follow(world.stores, reader, author.name)
    reader = (await load_viewers(world.db, [reader.id]))[reader.id]
    await world.work()
    assert (await following(world.stores, reader, limit=5)).cards == []
    await world.post(author, community)
    await world.work("screening")
    assert await world.drifts() == {}
    await world.db.execute("DELETE FROM outbox")
    assert set(await world.drifts(repair=True)) == {"following feeds", "search of posts"}
    assert len((await following(world.stores, reader, limit=5)).cards) == 1
    assert await world.drifts() == {}


async def test_the_recount_goes_on_where_it_stopped(world, monkeypatch):
    monkeypatch.setattr(job, "STRETCHES_A_RUN", 1)
    monkeypatch.setattr(job, "REST", 0)
    await world.old_posts((await world.community())[0], [(3, 100)] * 2500)
    await world.db.execute("UPDATE posts SET ups = 50")
    for wrong in (500, 0):
        await job.recount(world.stores)
        assert await world.db.fetchval("SELECT count(*) FROM posts WHERE ups <> 3") == wrong
    assert await world.db.fetchval("SELECT sum(repaired) FROM recounts") == 2500


def test_the_commands(new_site):
    site = new_site(web=False, worker=False)
    post = in_world(site, small_site)
    assert "No drift." in site.cli("check").stdout
    site.sql("UPDATE posts SET downs = 7")
    failed = site.cli("check", check=False)
    assert failed.returncode == 1
    assert f"post scores: 1 compared, 1 drifted\n  {post.public_id} has 2 up and 7 down" in failed.stdout
    assert "post scores: 1 compared, 1 repaired" in site.cli("rebuild").stdout
    assert in_world(site, World.drifts) == {}


class Crowd:
    """Makes random writes."""

    def __init__(self, world, seed):
        self.world, self.random, self.items = world, random.Random(seed), []

    async def gather(self):
        self.homes = [await self.world.community(type=kind) for kind in ("public", "public", "private")]
        self.members = [*await self.world.members(6), *(moderator for _, moderator in self.homes)]
        self.owners = [EVERYTHING, Owner("domain", "example.org")]
        self.owners += [Owner("community", community.id) for community, _ in self.homes]
        self.owners += [Owner(kind, self.members[0].id) for kind in ("author", "commenter")]
        for owner in self.owners:
            for order in (*ORDERS[:2], ORDERS[-1], Order.of("top", "day"), Order.of("controversial")):
                await sets.rebuild(self.world.stores, owner, order)
        return self

    async def act(self):
        world, stores, choice = self.world, self.world.stores, self.random.choice
        member = choice([self.members[0], choice(self.members)])
        action = choice(["post", "join", "leave", "edit", "delete", "remove", "approve", "hold", "read"])
        action = (
            choice([action, action, action, "post", "comment", "comment", "vote", "vote"])
            if self.items
            else "post"
        )
        ref, author, home = choice(self.items) if self.items else (None, None, None)
        with suppress(Problem):  # Refusals are part of the mix.
            if action == "post":
                home = choice(self.homes)
                ref = await world.post(member, home[0], choice([None, "https://example.org/"]))
                self.items.append((ref, member, home))
                await threads.thread(stores, member, ref.post_id)
            elif action == "comment":
                self.items.append((await world.comment(member, ref), member, home))
            elif action == "vote":
                await world.vote(choice(self.members), ref, choice([1, 1, 0, -1]))
            elif action in ("join", "leave"):
                await getattr(membership, action)(stores, member, home[0].name)
            elif action == "edit":
                await actions.edit(stores, author, ref, f"Edit {self.random.random()}")
            elif action == "delete":
                await actions.delete(stores, author, ref)
            elif action in ("remove", "approve"):
                await getattr(removal, action)(stores, home[1], ref)
            elif action == "hold":
                async with world.db.transaction() as conn:
                    await changes.set_state(conn, [ref], "held", only_from=["visible"])
            else:
                await world.listing(choice(self.owners), choice(ORDERS))

    async def views(self, world):
        """Listings, and threads as their moderators see them."""
        seen = [await world.listing(owner, order) for owner in self.owners for order in ORDERS[:3]]
        for ref, _, (_, moderator) in self.items:
            with suppress(Problem):
                if ref == Ref(ref.post_id):
                    found = await threads.thread(world.stores, moderator, ref.post_id, limit=500, depth=100)
                    seen.append([(card.thing.id, level) for card, level in found.comments])
        return seen


@pytest.mark.parametrize("seed", [1, 2])
async def test_state_kept_by_events_equals_state_rebuilt_from_rows(world, seed):
    crowd = await Crowd(world, seed).gather()
    by_queue = {consumer.queue: consumer for consumer in all_consumers()}
    consumers = [by_queue[queue] for queue in ("screening", "counter", "listings", "threads")]
    for step in range(1, 241):
        await crowd.act()
        if crowd.random.random() < 0.1:
            # Some events come twice, and some late.
            await world.db.execute(
                "INSERT INTO outbox (queue, part, topic, size, events) "
                "SELECT queue, part, topic, size, events FROM outbox WHERE id % 3 = 0 ORDER BY id DESC"
            )
        if crowd.random.random() < 0.4:
            await run_batch(world.stores, crowd.random.choice(consumers))
        if step % 80 == 0:
            assert await world.drifts() == {}
    await world.work()
    assert await world.drifts() == {}
    async with open_stores(world.stores.settings) as reader:
        kept = await crowd.views(World(reader))
    await world.stores.valkey.call(("FLUSHALL",))
    async with open_stores(world.stores.settings) as reader:
        assert await crowd.views(World(reader)) == kept
    assert sum(map(len, kept)) > 50


async def test_under_writes_check_raises_no_alarm_and_rebuild_loses_nothing(world):
    crowd = await Crowd(world, 3).gather()
    busy = True

    async def keep_on(work):
        while busy:
            await work()
            await asyncio.sleep(0.002)

    async with asyncio.TaskGroup() as tasks:
        for work in (crowd.act, crowd.act, world.work):
            tasks.create_task(keep_on(work))
        try:
            while len(crowd.items) < 40:
                assert await world.drifts() == {}
            await world.db.execute("UPDATE karma SET posts = posts + 5")
            await world.db.execute("UPDATE posts SET ups = ups + 3, num_comments = 9")
            assert {"karma", "post scores", "comment counts"} <= set(await world.drifts(repair=True))
        finally:
            busy = False
    await world.work()
    assert await world.drifts() == {}
