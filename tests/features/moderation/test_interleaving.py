"""Edits, reports, verdicts and the worker, in any order."""

import asyncio
import random

import pytest

from hubbub.features.moderation.consumers import CONSUMERS
from hubbub.infra.events.runner import drain
from hubbub.infra.stores import open_stores
from tests.support.moderating import Club, edit, ids

STEPS = 150


@pytest.fixture(scope="module")
def stopped(module_site):
    return module_site(worker=False)


def run_worker(site):
    async def run():
        async with open_stores(site.settings) as stores:
            await drain(stores, CONSUMERS)

    asyncio.run(run())


@pytest.mark.parametrize("seed", range(3))
def test_only_text_that_passed_or_was_read_is_ever_shown(stopped, seed):
    rng, club = random.Random(seed), Club(stopped)
    author, reader, visitor = stopped.member(), stopped.member(), stopped.visitor()
    club.automod("body: [bad]\naction: filter")
    post = author.submit(club.name)
    comments = [author.comment(post, "fine") for _ in range(3)]
    revisions = dict.fromkeys(ids(comments), 1)
    latest, approved, seen = {}, set(), set()
    for step in range(STEPS):
        comment, move = (
            rng.choice(comments),
            rng.choice(["edit", "edit", "work", "remove", "approve", "report"]),
        )
        id_ = comment["id"]
        if move == "edit":
            latest[id_] = edit(author, comment, f"{rng.choice(['bad', 'fine'])} {step}")["body"]
            revisions[id_] += 1
        elif move == "work":
            run_worker(stopped)
        elif move == "remove":
            club.decide("remove", comment)
        elif move == "report":
            reader.post(f"/v1/things/{id_}/reports", json={"reason": "Rude"})
        elif rng.random() < 0.3:
            club.decide("approve", comment, 409, revision=revisions[id_] - 1)
        else:
            club.decide("approve", comment, revision=revisions[id_])
            approved.add(latest.get(id_))
        shown = visitor.get(f"/v1/things/{id_}")
        seen.add(shown.status_code)
        assert "bad" not in shown.json().get("body", "") or shown.json()["body"] in approved
    assert seen == {200, 404}

    run_worker(stopped)
    states = {comment["id"]: club.now(comment)["state"] for comment in comments}
    queued = set(ids(club.queue()))
    assert {id_ for id_, state in states.items() if state == "held"} <= queued
    assert "removed" not in {states[id_] for id_ in queued}
    assert club.now(post)["num_comments"] == list(states.values()).count("visible")
