"""A card that was kept and checked by its versions, against one read anew."""

import random
import time

import pytest
from msgspec.structs import replace

from hubbub.features.accounts import claiming
from hubbub.features.accounts import store as accounts
from hubbub.features.cards import loader
from hubbub.features.cards.loader import CardLoader
from hubbub.features.communities import store as communities
from hubbub.features.privacy.deletion import close
from hubbub.features.submit.posts import NewPost, submit_post
from hubbub.features.things import changes
from tests.support.client import unique


async def rename(conn, account_id):
    if account := await accounts.with_id(conn, account_id):
        await claiming.rename(conn, account, unique("u"))


@pytest.mark.parametrize("seed", range(3))
async def test_a_kept_card_follows_every_change_to_its_item_author_and_community(world, seed):
    rng, authors = random.Random(seed), await world.members(8)
    homes = [(await world.community())[0] for _ in range(2)]
    refs = [await world.post(author, rng.choice(homes)) for author in authors]
    refs += [await submit_post(world.stores, author, None, NewPost("text", "Mine")) for author in authors[:3]]
    await world.work()
    refs += [await world.comment(rng.choice(authors), post) for post in refs]
    kept = CardLoader(world.stores)
    changers = [
        lambda conn: changes.add_votes(conn, [(*rng.choice(refs), 1, 0, 0)]),
        lambda conn: changes.edit(conn, rng.choice(refs), unique("text"), "<p></p>"),
        lambda conn: changes.set_state(conn, [rng.choice(refs)], "removed", only_from=["visible"]),
        lambda conn: accounts.update_attrs(conn, rng.choice(authors).id, private=rng.random() < 0.5),
        lambda conn: accounts.set_state(
            conn, [rng.choice(authors[1:4]).id], rng.choice(["active", "suspended"])
        ),
        lambda conn: rename(conn, rng.choice(authors).id),
        lambda conn: close(conn, rng.choice([authors[0], *authors[4:]]).id, with_content=rng.random() < 0.4),
        lambda conn: communities.set_type(conn, rng.choice(homes).id, rng.choice(["public", "private"])),
        lambda conn: communities.update_attrs(conn, rng.choice(homes).id, hide_scores_hours=rng.randrange(2)),
        lambda conn: communities.set_subscribed(conn, authors[1].id, homes[0].id, rng.random() < 0.5),
    ]
    for change in rng.sample(changers * 5, 5 * len(changers)):
        async with world.db.transaction() as conn:
            await change(conn)
        asked = rng.sample(refs, rng.randint(1, len(refs)))
        assert await kept.load(asked, cached=False) == await CardLoader(world.stores).load(
            asked, cached=False
        )


async def test_an_unchanged_card_keeps_its_renderings_until_its_score_may_show(world, monkeypatch):
    community, founder = await world.community()
    async with world.db.transaction() as conn:
        await communities.update_attrs(conn, community.id, hide_scores_hours=1)
    refs, kept = [await world.post(founder, community)], CardLoader(world.stores)
    (first,) = await kept.load(refs, cached=False)
    assert first.score_hidden
    assert (await kept.load(refs, cached=False))[0] is first
    monkeypatch.setattr(loader, "seconds_of", lambda _: time.time() - 3601)
    assert await kept.load(refs, cached=False) == [replace(first, score_hidden=False)]
