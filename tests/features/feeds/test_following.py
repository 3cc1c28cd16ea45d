"""The following feed against the plain pull query, through the real consumers."""

import random
import time

import pytest
from msgspec.structs import replace

from hubbub.core.ids import backdated_id, time_of
from hubbub.features.access.standing import load_viewers
from hubbub.features.accounts import follows
from hubbub.features.accounts import store as accounts
from hubbub.features.feeds import checks, fanout, timelines
from hubbub.features.feeds.celebrities import is_celebrity
from hubbub.features.feeds.consumers import CONSUMERS
from hubbub.features.feeds.following import following, inbox_of
from hubbub.features.preferences import following as actions
from hubbub.features.preferences.forgetting import forget
from hubbub.features.things import bulk, changes
from hubbub.features.things.models import CHANGED, Ref
from hubbub.infra.events import emit
from hubbub.infra.events.runner import drain, run_batch
from hubbub.infra.stores import open_stores


async def make_accounts(stores, count):
    ids = [await stores.ids.next() for _ in range(count)]
    async with stores.db.transaction() as conn:
        for id_ in ids:
            await accounts.insert(conn, id_, name_of(id_), None)
    return ids


def name_of(account_id):
    return f"u{account_id:x}"


async def viewer_of(stores, account_id):
    return replace((await load_viewers(stores.db, [account_id]))[account_id], uncached=True)


async def publish(stores, author_ids, ids=None):
    ids = ids or [await stores.ids.next() for _ in author_ids]
    async with stores.db.transaction() as conn:
        rows = [
            bulk.PostRow(id_, by, by, time_of(id_), "A post") for id_, by in zip(ids, author_ids, strict=True)
        ]
        await bulk.insert_posts(conn, rows)
        await emit(conn, CHANGED, [Ref(id_) for id_ in ids])
    return ids


async def follow_all(stores, pairs):
    async with stores.db.transaction() as conn:
        await follows.add_many(conn, pairs)


async def whole_feed(stores, account_id, limit=100):
    viewer, ids, after = await viewer_of(stores, account_id), [], None
    while True:
        page = await following(stores, viewer, limit=limit, after=after)
        ids += [card.thing.id for card in page.cards]
        if not (after := page.after):
            return ids


async def plain_pull(stores, account_id):
    rows = await stores.db.fetch(
        """
        SELECT id FROM posts WHERE listed AND (author_id = $1
            OR author_id IN (SELECT other_id FROM following WHERE account_id = $1 AND NOT pending))
        ORDER BY id DESC
        """,
        account_id,
    )
    return [id_ for (id_,) in rows]


async def inbox(stores, account_id):
    (ids,) = await timelines.stored(stores, [(inbox_of(await viewer_of(stores, account_id), 0), 1000)])
    return ids if ids is None else list(ids)


@pytest.mark.parametrize("seed", range(3))
async def test_the_feed_always_equals_the_pull_query(new_site, seed):
    site, rng = new_site(web=False, worker=False, celebrity_threshold=4), random.Random(seed)
    async with open_stores(site.settings) as stores:
        people, posts, states = await make_accounts(stores, 7), [], set()
        for step in range(220):
            one, other = rng.sample(people, 2)
            star = rng.choice(people[:2]) if one not in people[:2] else other
            # Tides of follows and unfollows carry authors over the threshold and back.
            rising = step // 55 % 2 == 0
            (act,) = rng.choices(
                ["post", "burst", "old", "follow", "unfollow", "state", "lose"],
                [8, 0.3, 0.5, 10 if rising else 1, 1 if rising else 10, 3, 0.3],
            )
            if act == "post":
                posts += await publish(stores, [rng.choice([one, star])])
            elif act == "burst":
                posts += await publish(stores, [star] * 15)
            elif act == "old":
                posts += await publish(stores, [star], [backdated_id(time.time() - rng.random() * 1e7, step)])
            elif act in ("follow", "unfollow"):
                await getattr(actions, act)(stores, await viewer_of(stores, one), name_of(star))
            elif act == "state" and posts:
                state = rng.choice(["deleted", "removed", "visible"])
                async with stores.db.transaction() as conn:
                    await changes.set_state(
                        conn, [Ref(rng.choice(posts[-8:]))], state, only_from=["visible", "removed"]
                    )
            elif act == "lose":
                site.flush_valkey()
            if rng.random() < 0.3:  # A read that comes before the worker.
                await following(stores, await viewer_of(stores, other), limit=5)
                continue
            await drain(stores, CONSUMERS)
            for reader in (one, other):
                assert await whole_feed(stores, reader, rng.choice([7, 25])) == await plain_pull(
                    stores, reader
                ), step
            states |= {
                row[0] for row in await stores.db.fetch("SELECT pulled_until = 'infinity' FROM celebrities")
            }
        await drain(stores, CONSUMERS)
        assert await checks.drifted(stores, people) == []
        assert states == {True, False}, "the run must make a celebrity and a former one"


async def test_paging_goes_on_past_the_inbox(stores):
    reader, *authors = await make_accounts(stores, 120)
    await follow_all(stores, [(reader, author) for author in authors])
    await publish(stores, authors[:50], [backdated_id(time.time() - n * 86_400 * 9, 0) for n in range(1, 51)])
    await publish(stores, authors * 4)
    await whole_feed(stores, reader)
    await publish(stores, [*authors, reader] * 5)
    await stores.db.execute("DELETE FROM outbox WHERE queue <> 'fanout'")
    await drain(stores, CONSUMERS)
    feed = await whole_feed(stores, reader)
    assert len(feed) > 1000
    assert feed == await plain_pull(stores, reader)
    await publish(stores, authors)
    await drain(stores, CONSUMERS)
    assert len(await inbox(stores, reader)) == timelines.KEPT
    assert await whole_feed(stores, reader) == await plain_pull(stores, reader)


async def test_pushes_in_any_order_leave_the_newest_ids_once_each(stores):
    (account,) = await make_accounts(stores, 1)
    timeline, rng, pushed = timelines.posts_by(account), random.Random(1), set()
    await stores.part(timelines.TimelineReader).read([timeline], 1)
    for _ in range(60):
        ids = [rng.randrange(1, 3000) << 27 for _ in range(rng.choice([1, 3, 100]))]
        await timelines.push(stores, "posts", {account: ids})
        pushed.update(ids)
        (found,) = await timelines.stored(stores, [(timeline, 1000)])
        assert list(found) == sorted(pushed, reverse=True)[: timelines.KEPT]
    assert len(pushed) > timelines.KEPT


async def test_a_huge_fanout_holds_up_nobody_and_skips_the_inactive(stores):
    big, small, reader, inactive = await make_accounts(stores, 4)
    crowd = range(1, 2 * fanout.STRETCH + 50)
    await follow_all(stores, [(id_, big) for id_ in (*crowd, reader, inactive)] + [(reader, small)])
    await whole_feed(stores, reader)
    first, second = await publish(stores, [big, small])
    await run_batch(stores, CONSUMERS[0])
    assert await inbox(stores, reader) == [second]
    await drain(stores, CONSUMERS)
    assert await inbox(stores, reader) == [second, first]
    assert await inbox(stores, inactive) is None
    async with stores.db.transaction() as conn:
        await changes.update_attrs(conn, [Ref(first)], spoiler=True)
    await run_batch(stores, CONSUMERS[0])
    assert not await stores.db.fetch("SELECT FROM outbox WHERE queue = 'wide_fanout'")


async def test_the_check_finds_a_lost_push(stores):
    author, reader = await make_accounts(stores, 2)
    await follow_all(stores, [(reader, author)])
    await whole_feed(stores, reader)
    await publish(stores, [author])
    await stores.db.execute("DELETE FROM outbox")
    assert await checks.drifted(stores, [author, reader]) == [reader]
    await timelines.drop(stores, [reader])
    assert len(await whole_feed(stores, reader)) == 1
    assert await checks.drifted(stores, [author, reader]) == []


async def test_a_forgotten_account_leaves_no_follows_and_no_inbox(stores):
    gone, fan, idol = await make_accounts(stores, 3)
    await follow_all(stores, [(fan, gone), (gone, idol), (fan, idol)])
    await whole_feed(stores, gone)
    await stores.db.execute("INSERT INTO affinities (account_id, updated_at) VALUES ($1, 0)", gone)
    async with stores.db.transaction() as conn:
        await forget(conn, gone)
    await drain(stores, CONSUMERS)
    assert await follows.counts_of(stores.db, [gone, fan, idol]) == {gone: (0, 0), fan: (0, 1), idol: (1, 0)}
    assert await stores.db.fetchval("SELECT count(*) FROM followers") == 1
    assert not await stores.db.fetch("SELECT FROM affinities")
    assert not await stores.valkey.call(("KEYS", f"*{gone}"))


def test_a_celebrity_stays_one_a_little_below_the_threshold():
    assert [is_celebrity(n, 1000, was=False) for n in (999, 1000)] == [False, True]
    assert [is_celebrity(n, 1000, was=True) for n in (799, 800)] == [False, True]
