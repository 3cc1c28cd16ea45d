"""Ids are unique and time-ordered whatever the clock does."""

import asyncio
import random
import time
from types import SimpleNamespace

from hubbub.core import ids
from hubbub.infra.postgres import id_source
from hubbub.infra.postgres.id_source import IdSource


async def test_ids_rise_and_never_repeat_while_the_clock_jumps(stores, monkeypatch):
    chance, now = random.Random(1), time.time()
    monkeypatch.setattr(id_source, "time", SimpleNamespace(time=lambda: now))
    # With two numbers, the sources must keep taking over each other's.
    await stores.db.execute("DELETE FROM id_generators WHERE number > 1")
    made = {IdSource(stores.db): [] for _ in range(4)}
    for _ in range(20):
        now += chance.choice([-3600, -0.001, 0, 1, 3600])
        for source, its in made.items():
            its += [await source.next() for _ in range(chance.choice([1, 5000]))]
    every = [id_ for its in made.values() for id_ in its]
    assert len(set(every)) == len(every)
    assert all(its == sorted(its) for its in made.values())
    assert not any(id_ & ids.BACKDATED_SERIALS for id_ in every)


async def test_processes_that_start_together_all_date_their_ids_now(stores):
    made = await asyncio.gather(*(IdSource(stores.db).next() for _ in range(60)))
    assert max(map(ids.seconds_of, made)) <= time.time()


def test_an_id_survives_its_public_form_and_nothing_else_passes_for_one():
    chance = random.Random(1)
    for id_ in (1, 35, 36, 1296, ids.MAX_ID, *(chance.getrandbits(63) for _ in range(200))):
        text = ids.format_id("p", id_)
        assert ids.parse_id("p", text) == ids.parse_id("p", f" {text.upper()} ") == id_
    for text in ("", "p_", "p_0", "c_1", "p_-1", "p_1_0", "p_١", "p_" + "z" * 13):
        assert ids.parse_id("p", text) is None
