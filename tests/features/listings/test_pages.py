"""Listings: their order, their cursors, and how their sets survive."""

import asyncio
import random
import time
from collections import Counter
from contextlib import suppress

import pytest

from hubbub.core.errors import Invalid, Unavailable
from hubbub.core.ids import format_id
from hubbub.features.listings import models, sets, source
from hubbub.features.listings.models import DAY, EVERYTHING, HOT, KEPT, NEW, SERVED, Order, Owner
from hubbub.features.membership.settings import SettingsChange, change_settings
from hubbub.features.things import changes
from hubbub.features.things.models import Ref
from hubbub.infra import valkey
from hubbub.infra.stores import open_stores
from tests.support import eventually_async
from tests.support.world import World

TOP = Order.of("top")


@pytest.fixture
async def home(world):
    return (await world.community())[0]


async def boost(world, post_id, ups):
    async with world.db.transaction() as conn:
        await conn.execute("UPDATE posts SET base_score = base_score + $2 WHERE id = $1", post_id, ups)
        await changes.add_votes(conn, [(post_id, 0, ups, 0, 0)])


async def remove(world, post_ids):
    async with world.db.transaction() as conn:
        await changes.set_state(conn, map(Ref, post_ids), "removed", only_from=["visible"])


async def test_equal_scores_come_once_each_and_newest_first(world, home):
    ids = await world.old_posts(home, [(5, 100)] * 60)
    for order in (TOP, HOT, NEW, Order.of("controversial"), Order.of("rising")):
        for limit in (1, 20, 31, 32, 60):
            assert await world.listing(Owner("community", home.id), order, limit) == ids[::-1]
    assert (await world.page(EVERYTHING, TOP, 60))[1] is None


@pytest.mark.parametrize("change", ["boosted", "removed"])
async def test_a_cursor_stays_put_when_its_post_moves(world, home, change):
    ids = await world.old_posts(home, [(100 - n, 100) for n in range(50)])
    first, after = await world.page(EVERYTHING, TOP, 20)
    await (boost(world, first[-1], 1000) if change == "boosted" else remove(world, first[-1:]))
    await world.old_posts(home, [(500, 1)] * 5)
    await world.work()
    assert first + await world.listing(EVERYTHING, TOP, 20, after) == ids


async def test_a_post_id_is_a_cursor_and_another_sorts_cursor_is_not(world, home):
    ids = await world.old_posts(home, [(9 - n, 100) for n in range(5)])
    assert await world.listing(EVERYTHING, TOP, after=format_id("p", ids[1])) == ids[2:]
    for after in ((await world.page(EVERYTHING, HOT, 2))[1], "p_1", "junk"):
        with pytest.raises(Invalid, match="cursor"):
            await world.page(EVERYTHING, TOP, after=after)


async def test_of_two_disliked_posts_the_newer_is_hotter(world, home):
    ids = await world.old_posts(home, [(-10, 60), (-10, 365 * DAY)])
    assert await world.listing(EVERYTHING, HOT) == ids


async def test_new_reaches_the_first_post_and_other_sorts_end_at_the_limit(world, home):
    ids = await world.old_posts(home, [(2000 - n, n * 60) for n in range(1500)])
    assert await world.listing(EVERYTHING, NEW, 73) == ids
    assert await world.listing(EVERYTHING, TOP) == await world.listing(EVERYTHING, HOT) == ids[:SERVED]
    # Rows that the sets have not heard of, across the point where the keyset takes over.
    await remove(world, ids[900:1300])
    assert await world.listing(EVERYTHING, NEW) == ids[:900] + ids[1300:]


async def test_a_full_set_refills_and_takes_posts_from_below(world, home):
    ids = await world.old_posts(home, [(2000 - n, 100) for n in range(1600)])
    await world.work()
    await world.page(EVERYTHING, TOP)
    await boost(world, ids[-1], 5000)
    await boost(world, ids[-2], 1)
    await world.work()
    held = [entry[2][0] for entry in (await sets.stored(world.stores, EVERYTHING, TOP)).entries]
    assert held == [ids[-1], *ids[: KEPT - 1]]
    await remove(world, ids[:400])
    await world.work()
    assert await world.drifts() == {}
    assert await world.listing(EVERYTHING, TOP) == [ids[-1], *ids[400 : 399 + SERVED]]


async def test_windows_age_out_with_no_vote(world, home, monkeypatch):
    ages = {"hour": 1800, "day": 7200, "week": 2 * DAY, "month": 8 * DAY, "year": 31 * DAY, "all": 366 * DAY}
    ids = await world.old_posts(home, [(9 - n, age) for n, age in enumerate(ages.values())])
    for count, window in enumerate(ages, start=1):
        assert await world.listing(EVERYTHING, Order.of("top", window)) == ids[:count]
        assert await world.listing(EVERYTHING, Order.of("controversial", window)) == ids[:count]
    monkeypatch.setattr(models, "time", type("Later", (), {"time": lambda: time.time() + 3600}))
    assert await world.listing(EVERYTHING, Order.of("top", "hour")) == []


async def test_rising_is_score_per_view_within_a_day(world, home):
    seen, unseen, _ = await world.old_posts(home, [(50, 60), (10, 60), (900, 2 * DAY)])
    assert await world.listing(EVERYTHING, Order.of("rising")) == [seen, unseen]
    async with world.db.transaction() as conn:
        await changes.add_views(conn, Counter({seen: 1000}))
    await world.work()
    assert await world.listing(EVERYTHING, Order.of("rising")) == [unseen, seen]


async def test_an_empty_listing_is_kept_and_a_handler_makes_no_missing_one(world, home):
    assert await world.listing(EVERYTHING, HOT) == []
    (post,) = await world.old_posts(home, [(1, 1)])
    await world.work()
    hot, top = await sets.read(world.stores, [(EVERYTHING, HOT, 5), (EVERYTHING, TOP, 5)])
    assert ([entry[2][0] for entry in hot.entries], hot.is_whole, top) == ([post], True, None)


async def test_a_rebuild_keeps_what_changed_after_it_read_the_rows(world, home, monkeypatch):
    first, second, third = await world.old_posts(home, [(3, 9), (2, 9), (1, 9)])
    read_rows, added = source.top, []

    async def overtaken(*args):
        entries = await read_rows(*args)
        await boost(world, third, 10)
        await remove(world, [first])
        added.extend(await world.old_posts(home, [(5, 9)]))
        await world.work()
        return entries

    with monkeypatch.context() as patch:
        patch.setattr(source, "top", overtaken)
        await sets.rebuild(world.stores, EVERYTHING, TOP)
    held = (await sets.stored(world.stores, EVERYTHING, TOP)).entries
    assert [entry[2][0] for entry in held] == [third, *added, second]


async def test_a_failed_rebuild_does_not_hold_up_the_next(world, monkeypatch):
    async def fails(*_):
        raise Unavailable("Down")

    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(source, "top", fails)
        await sets.rebuild(world.stores, EVERYTHING, TOP)
    await sets.rebuild(world.stores, EVERYTHING, TOP)
    assert await sets.stored(world.stores, EVERYTHING, TOP) is not None


async def test_a_worker_woken_from_a_freeze_overwrites_nothing_newer(world, home):
    (post,) = await world.old_posts(home, [(1, 9)])
    await world.page(EVERYTHING, TOP)
    stamp = await world.db.fetchval("SELECT pg_current_xact_id()::text::bigint")
    stale = await source.placements(world.db, [(post, 0)])
    await boost(world, post, 10)
    await world.work()
    await sets.update(world.stores, stale, stamp)
    assert await world.drifts() == {}


async def test_full_sets_stay_exact_under_random_changes_and_rebuilds(world, home):
    chance = random.Random(5)
    ids = await world.old_posts(home, [(chance.randrange(4), chance.randrange(3)) for _ in range(1300)])
    for _ in range(8):
        await asyncio.gather(
            *(boost(world, id_, chance.randrange(3)) for id_ in chance.sample(ids, 15)),
            world.old_posts(home, [(chance.randrange(4), 1)] * 20),
            sets.rebuild(world.stores, EVERYTHING, chance.choice([TOP, HOT, NEW])),
            world.work(),
        )
        await remove(world, chance.sample(ids, 15))
    await world.work()
    assert await world.drifts() == {}


async def test_shared_lists_follow_a_communitys_type_and_check_waits_for_that(world):
    home, moderator = await world.community()
    ids = await world.old_posts(home, [(1, n) for n in range(1, 4)])
    await world.work()
    assert await world.listing(EVERYTHING, NEW) == ids
    for kind, expected in (("private", []), ("public", ids)):
        await change_settings(world.stores, moderator, home.name, SettingsChange(type=kind))
        assert await world.drifts() == {}
        await world.work()
        assert (await world.listing(EVERYTHING, NEW), await world.drifts()) == (expected, {})


async def test_valkey_goes_away_and_comes_back_from_an_old_snapshot(new_site, monkeypatch):
    monkeypatch.setattr(valkey, "GENERATION_SECONDS", 0)
    site = new_site(web=False, worker=False)
    async with open_stores(site.settings) as stores:
        world = World(stores)
        home, _ = await world.community()
        ids = await world.old_posts(home, [(3, 9)])
        assert await world.listing(EVERYTHING, TOP) == ids
        snapshot = {key: site.valkey("DUMP", key) for key in site.valkey("KEYS", "*")}
        ids += await world.old_posts(home, [(2, 9)])
        await world.work()
        site.stop_valkey()
        ids += await world.old_posts(home, [(1, 9)])
        assert await world.listing(EVERYTHING, TOP) == ids
        with pytest.raises(Unavailable):
            await world.work()
        site.start_valkey()
        for key, value in snapshot.items():
            site.valkey("RESTORE", key, 0, value)

        async def is_back():
            with suppress(Unavailable):
                return await sets.rebuild(stores, EVERYTHING, HOT)

        await eventually_async(is_back)
        await world.work()
        assert await world.listing(EVERYTHING, TOP) == ids
        assert await world.drifts() == {}
