"""The scorer, the mixer, affinity, and the fallback from a scorer that lets us down."""

import itertools
import random
import time

import pytest

from hubbub.core.ids import time_of
from hubbub.features.access.standing import load_viewers
from hubbub.features.accounts import store as accounts
from hubbub.features.communities import store as communities
from hubbub.features.feeds import affinity, ranker
from hubbub.features.feeds.affinity import Affinities, History
from hubbub.features.feeds.best import best
from hubbub.features.feeds.home import home
from hubbub.features.feeds.scoring import Candidate, mix, score
from hubbub.features.things import bulk


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ((1, 3, 1, 0.9), 0.2123),
        ((2, 52000, 4100, 0.05), 0.0944),
        ((5, 900, 300, 0.2), 0.0571),
        ((3, 15, 30, 0.1), 0.0417),
        ((0.2, 0, 0, 0.3), 0.0245),
        ((0.2, -50, 0, 0.3), 0.0245),
        ((20, 40, 12, 0.9), 0.0208),
    ],
)
def test_scores(given, expected):
    assert round(score(*given), 4) == expected


def test_mixing_breaks_runs_and_loses_nothing():
    rng = random.Random(1)
    ranked = [Candidate(n, n // 10, rng.randrange(4), 0, 0, 0) for n in range(60)]
    mixed = [ranked[id_] for id_ in mix(ranked, 1000)]
    assert sorted(mixed) == ranked
    assert mixed[0] == ranked[0]
    for field in ("community_id", "author_id"):
        runs = itertools.groupby(getattr(candidate, field) for candidate in mixed[:40])
        assert max(len(list(run)) for _, run in runs) == 2


def test_tallies_halve_with_time_and_stay_bounded():
    history = History().plus([(1, 10, 20, 8.0)], 1000.0)
    assert history.tallies_at(1000 + 2 * affinity.HALF_LIFE_SECONDS) == {10: 2.0, -20: 2.0}
    history = history.plus([(n, 100 + n, 0, 1.0) for n in range(2, 1000)], 1000.0)
    assert (len(history.targets), len(history.seen)) == (affinity.MAX_TARGETS, affinity.MAX_SEEN)
    assert (history.targets[0], history.seen[-1]) == (10, 999)


@pytest.fixture
async def member(stores):
    """In two communities, with 30 posts each by someone else."""
    reader, author, *places = [await stores.ids.next() for _ in range(4)]
    ids = [await stores.ids.next() for _ in range(60)]
    async with stores.db.transaction() as conn:
        await accounts.insert(conn, reader, "reader", None)
        for place in places:
            await communities.insert(conn, place, f"c{place}", "public")
            await communities.set_subscribed(conn, reader, place, True)
        rows = [
            bulk.PostRow(id_, places[n % 2], author + n, time_of(id_), "T", ups=n)
            for n, id_ in enumerate(ids)
        ]
        await bulk.insert_posts(conn, rows)
    return (await load_viewers(stores.db, [reader]))[reader]


def failing(candidates, taste, now):
    raise RuntimeError("broken")


def slow(candidates, taste, now):
    time.sleep(4 * ranker.BUDGET_SECONDS)
    return lowest_first(candidates, taste, now)


def lowest_first(candidates, taste, now):
    return [-candidate.score for candidate in candidates]


@pytest.mark.parametrize("scorer", [failing, slow, lambda *_: [1.0]])
async def test_a_bad_scorer_gives_way_to_the_plain_merge(stores, member, scorer):
    stores.part(ranker.Ranker).scorer = scorer
    page, _ = await best(stores, member, limit=10)
    assert len(page.cards) == 10
    assert page.cards == (await home(stores, member, limit=10)).cards


async def test_the_scorer_can_be_replaced(stores, member, monkeypatch):
    monkeypatch.setattr(ranker, "BUDGET_SECONDS", 10)
    stores.part(ranker.Ranker).scorer = lowest_first
    page, _ = await best(stores, member, limit=4)
    assert [card.thing.score for card in page.cards] == [0, 1, 2, 3]


async def test_signals_from_two_processes_add_up_and_a_reset_voids_those_in_flight(stores, member):
    one, other = Affinities(stores), Affinities(stores)
    for process, post_id in ((one, 1), (other, 2)):
        process.note(member.id, (post_id, 10, 20, 1.0))
        await process.flush()
    history = await one.history_of(member.id)
    assert history.tallies_at(time.time()) == pytest.approx({10: 2, -20: 2}, rel=1e-3)
    one.note(member.id, (3, 10, 20, 1.0))
    await affinity.reset(stores, member)
    await one.flush()
    assert not (await one.history_of(member.id)).targets
    await affinity.set_personalised(stores, member, False)
    one.note(member.id, (3, 10, 20, 1.0))
    await one.flush()
    assert not (await one.history_of(member.id)).seen
