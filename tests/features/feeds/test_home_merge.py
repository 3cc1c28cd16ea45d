"""The home feed: its merge, its pin and its sample."""

from hubbub.features.access.standing import load_viewers
from hubbub.features.feeds import home as feed
from hubbub.features.listings.models import DAY
from hubbub.features.membership.actions import join


async def member_of(world, *lists):
    """A member of one new community for each list of (score, age), and the ids of its posts."""
    (member,) = await world.members(1)
    ids = []
    for posts in lists:
        community, _ = await world.community()
        ids.append(await world.old_posts(community, posts))
        await join(world.stores, member, community.name)
    await world.work()
    return (await load_viewers(world.db, [member.id]))[member.id], ids


async def page(world, viewer, limit=25, after=None):
    found = await feed.home(world.stores, viewer, limit=limit, after=after)
    return [card.thing.id for card in found.cards], found.after


async def test_small_communities_surface_and_dormant_ones_go_last(world):
    viewer, (big, small, dead, _) = await member_of(
        world,
        [(10_000, 7200), (8000, 10_800), (1000, 14_400)],
        [(10, 18_000), (5, 21_600)],
        [(3, 300 * DAY)],
        [],
    )
    assert await page(world, viewer) == ([big[0], small[0], big[1], small[1], big[2], *dead], None)
    (newcomer,) = await world.members(1)
    assert (await page(world, newcomer))[0] == [*big, *small, *dead]


async def test_later_pages_hold_still_while_ranks_move(world, monkeypatch):
    monkeypatch.setattr(feed, "RANKS_SECONDS", 0)
    viewer, (one, other) = await member_of(world, *[[(n, 100) for n in range(2, 32)]] * 2)
    seen, after = await page(world, viewer, 7)
    while after:
        await world.db.execute("UPDATE posts SET ups = 1 + abs(hashint8(id + $1)) % 500", len(seen))
        await world.stores.valkey.pipeline(
            [("DEL", key) for key in await world.stores.valkey.call(("KEYS", "*:listing:*"))]
        )
        more, after = await page(world, viewer, 7, after)
        seen += more
    assert sorted(seen) == sorted(one + other)
    assert (await page(world, viewer, 7))[0] != seen[:7]


async def test_a_kept_head_follows_every_change_to_its_listing(world, monkeypatch):
    monkeypatch.setattr(feed, "RANKS_SECONDS", 0)
    community, founder = await world.community()
    await join(world.stores, founder, community.name)
    viewer, ids = (await load_viewers(world.db, [founder.id]))[founder.id], []
    for before_posting in (("PING",), ("PING",), ("FLUSHALL",), ("PING",)):
        for _ in range(3):
            assert (await page(world, viewer))[0] == ids
        await world.stores.valkey.call(before_posting)
        ids[:0] = await world.old_posts(community, [(10 ** len(ids) + 1, 100)])
        await world.work("listings")
    assert (await page(world, viewer))[0] == ids


async def test_a_lost_pin_goes_on_from_the_last_post(world):
    viewer, (ids,) = await member_of(world, [(100 - n, 100) for n in range(30)])
    _, after = await page(world, viewer, 10, (await page(world, viewer, 10))[1])
    await world.stores.valkey.call(("FLUSHALL",))
    assert await page(world, viewer, 10, after) == (ids[20:], None)


async def test_past_fifty_joins_the_sample_holds_and_favours_the_active(world):
    viewer, ids = await member_of(world, *[[(1, 60)]] * 40, *[[(1, 30 * DAY)]] * 30)
    shown, _ = await page(world, viewer, 100)
    assert len(shown) == 50
    assert {post for (post,) in ids[:40] + ids[-1:]} <= set(shown)
    assert (await page(world, viewer, 100))[0] == shown
