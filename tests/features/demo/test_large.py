from functools import partial
from random import Random

import pytest

from hubbub.core import markdown
from hubbub.features.demo import actions, large
from hubbub.features.demo.prose import Prose
from hubbub.features.demo.zipf import share_out, weights
from hubbub.infra.stores import open_stores
from hubbub.runtime.worker import all_consumers

TINY = large.Scale(
    accounts=200, communities=20, joined=5, posts=300, votes=3000, comments=1500, big_thread=500, words=2000
)


async def fill(stores):
    return await actions.fill(stores, partial(large.generate, scale=TINY), all_consumers())


async def test_the_site_has_the_size_asked_for_and_passes_check(new_site):
    site = new_site(web=False, worker=False)
    async with open_stores(site.settings) as stores:
        await fill(stores)
        value = stores.db.fetchval
        for table in ("accounts", "communities", "posts", "comments"):
            assert await value(f"SELECT count(*) FROM {table}") == getattr(TINY, table)
        for table in ("votes", "item_votes"):
            assert await value(f"SELECT count(*) FROM {table}") == TINY.votes + TINY.posts + TINY.comments
        assert await value("SELECT count(*) FROM subscriptions") == TINY.accounts * TINY.joined
        assert await value("SELECT name FROM communities ORDER BY members DESC") == "cricket"
        top = await stores.db.fetchrow(
            "SELECT name, num_comments FROM posts JOIN communities c ON c.id = community_id ORDER BY downs - ups"
        )
        assert tuple(top) == ("cricket", TINY.big_thread)
        assert await value("SELECT max(depth) FROM comments") > 8
        assert not await value(
            """
            SELECT count(*) FROM comments c LEFT JOIN comments p ON (p.post_id, p.id) = (c.post_id, c.parent_id)
            WHERE c.depth <> coalesce(p.depth + 1, 0) OR c.id <= coalesce(p.id, c.post_id) OR c.created_at > now()
            """
        )
        assert await value("SELECT max(followers) > 8 * avg(followers) FROM follow_counts")
        assert not await value("SELECT count(*) FROM outbox")
    site.cli("check")


async def test_the_same_site_is_made_every_time(new_site):
    made = []
    for _ in range(2):
        async with open_stores(new_site(web=False, worker=False).settings) as stores:
            await fill(stores)
            made.append(
                await stores.db.fetch("SELECT body, ups, downs, depth FROM comments ORDER BY 1, 2, 3, 4")
            )
    assert made[0] == made[1]


async def test_a_failure_leaves_the_site_empty(stores):
    def full_disk(_tokens):
        raise RuntimeError

    with pytest.raises(RuntimeError):
        await actions.fill(stores, partial(large.generate, scale=TINY), all_consumers(), full_disk)
    assert not await stores.db.fetchval("SELECT count(*) FROM accounts")
    assert (await fill(stores))["posts"] == TINY.posts


def test_bodies_average_the_length_asked_for_and_match_the_renderer():
    prose = Prose(Random(1), words=10_000, sentences=2000)
    bodies = [prose.body(200) for _ in range(5000)]
    assert sum(len(body) for body, _ in bodies) / len(bodies) == pytest.approx(200, rel=0.05)
    assert all(markdown.render(body) == html for body, html in bodies[:200])


def test_shares_add_up_and_keep_under_their_cap():
    rng = Random(2)
    for _ in range(200):
        count, most = rng.randint(1, 60), rng.randint(1, 40)
        total = rng.randint(0, count * most)
        shares = share_out(total, weights(count, rng.randint(0, 9)), most)
        assert sum(shares) == total
        assert 0 <= min(shares) <= max(shares) <= most
