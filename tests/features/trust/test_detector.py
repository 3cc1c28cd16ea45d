"""The default vote checks, on simulated streams."""

import random

import pytest

from hubbub.core.ids import first_id_at
from hubbub.features.trust.detector import CROWDED, FAST, LOCKSTEP, NEW, Detector, Vote

NOW = 1_800_000_000
OFFICE = 7


def accounts(count, days_old=0):
    return [first_id_at(NOW - days_old * 86_400 - 60) + n for n in range(count)]


def suspects_in(votes):
    """Feeds the votes as the worker would, two seconds' worth at a time."""
    batches = {}
    for vote in sorted(votes, key=lambda vote: vote.milliseconds):
        batches.setdefault(vote.milliseconds // 2000, []).append(vote)
    detector, found = Detector(), {}
    for batch in batches.values():
        found |= detector(batch)
    return found


def burst(chance, voters, item, at, *, seconds=2.0, network=lambda account: OFFICE):
    return [Vote(item, 1, a, network(a), int((NOW + at + chance.uniform(0, seconds)) * 1000)) for a in voters]


def people(chance, voters, items, seconds):
    return [
        Vote(
            item,
            chance.choice((1, 1, 1, -1)),
            account,
            OFFICE,
            int((NOW + chance.uniform(0, seconds)) * 1000),
        )
        for account in voters
        for item in chance.sample(items, chance.randint(1, len(items)))
    ]


@pytest.mark.parametrize("seed", range(20))
def test_a_ring_is_found_whole_among_people_on_its_network(seed):
    chance = random.Random(seed)
    everyone = accounts(70)
    ring, office = everyone[:50], everyone[50:]
    votes = people(chance, office, list(range(1, 9)), 120)
    for item in (1, 2, 3):
        votes += burst(chance, ring, item, 20 * item)
    found = suspects_in(votes)
    assert set(ring) <= set(found)
    assert found[ring[0]] == {NEW, CROWDED, LOCKSTEP}
    assert not set(office) & set(found)


@pytest.mark.parametrize("seed", range(50))
def test_an_office_of_new_accounts_counts_even_when_it_is_busy(seed):
    chance = random.Random(seed)
    assert suspects_in(people(chance, accounts(20), list(range(1, 11)), chance.choice((10, 60, 600)))) == {}


def test_one_burst_is_only_a_shared_link():
    assert suspects_in(burst(random.Random(1), accounts(300), 1, 0)) == {}


def test_lockstep_needs_a_second_signal():
    chance = random.Random(2)

    def ring(voters, network):
        return suspects_in(
            [v for item in (1, 2, 3) for v in burst(chance, voters, item, 10 * item, network=network)]
        )

    assert ring(accounts(15, days_old=30), lambda account: account) == {}
    assert len(ring(accounts(15, days_old=30), lambda account: OFFICE)) == 15
    assert len(ring(accounts(15), lambda account: account)) == 15


def test_speed_needs_two_more_signals():
    minute = int(NOW // 60 + 1) * 60_000
    script, *neighbours = accounts(10)
    fast = [Vote(item, 1, script, OFFICE, minute + 100 * item) for item in range(1, 200)]
    assert suspects_in(fast) == {}
    crowd = [Vote(1000 + n, 1, account, OFFICE, minute) for n, account in enumerate(neighbours)]
    assert suspects_in(crowd + fast) == {script: {NEW, CROWDED, FAST}}
