"""The cache that is bounded in bytes, against a plain list."""

import random

import pytest

from hubbub.core.lru import Lru


@pytest.mark.parametrize("share", [1.0, 0.3])
async def test_it_keeps_what_was_used_last_within_its_budget_and_drops_what_lay_idle(monkeypatch, share):
    """Each entry here is big enough to start an era, so the order is exact from one `put` to the next."""
    monkeypatch.setattr(Lru, "share", share)
    rng, cache = random.Random(1), Lru(100)
    sizes, used = {}, None  # Oldest first; and the keys used since the last sweep, if there was one.
    moved = set()
    for _ in range(5000):
        key, draw = rng.randrange(30), rng.random()
        if draw < 0.04:
            await cache.drop_idle()
            sizes = {each: size for each, size in sizes.items() if used is None or each in used}
            used, moved = set(), set()
            continue
        if draw < 0.5:
            assert cache.get(key) == sizes.get(key)
            if key in sizes and key not in moved:
                sizes[key] = sizes.pop(key)
                moved.add(key)
        else:
            sizes.pop(key, None)
            sizes[key], moved = rng.randrange(7, 40), set()
            cache.put(key, sizes[key], sizes[key])
            while sum(sizes.values()) > 100 * share and len(sizes) > 1:
                del sizes[next(iter(sizes))]
        if used is not None:
            used.add(key)
        assert cache.size == sum(sizes.values())


def test_a_flood_of_small_entries_does_not_push_out_one_that_is_in_use():
    cache = Lru(1000)
    cache.put("busy", True, 1)
    for key in range(20_000):
        cache.put(key, key, 1)
        if key % 900 == 0:
            assert cache.get("busy")
    assert (cache.size, cache.get(18_000), cache.get(19_100)) == (1000, None, 19_100)
