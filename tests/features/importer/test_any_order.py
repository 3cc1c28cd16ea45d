"""However an archive is shuffled, split and repeated, the site ends up the same."""

import random

import pytest

from hubbub.features.importer import depths, sorter
from hubbub.features.importer.actions import import_archives
from hubbub.features.importer.models import Options
from hubbub.infra.stores import open_stores
from hubbub.runtime.worker import all_consumers
from tests.support.archives import NEW, OLD, SILENT, comment, post, posts_of, shape, write

COMMENTS = 60


def thread(rng, head):
    """The records, and the shape that they stand for. Times say nothing of who answers whom."""
    records, expected, bodies, levels = [head], {}, {None: None}, {None: -1}
    for id_ in (f"c{n}" for n in range(COMMENTS)):
        parent = rng.choice([None, *list(bodies)[-4:]])
        fate = rng.choice(["kept"] * 5 + ["absent", "updated", "[deleted]", "[removed]"])
        record = comment(
            id_, head, parent, created_utc=OLD + rng.randrange(30), author=f"o{rng.randrange(9)}"
        )
        levels[id_] = 0 if fate == "absent" else levels[parent] + 1
        bodies[id_] = {"kept": id_, "absent": "[deleted]", "updated": f"{id_} again"}.get(fate, fate)
        if fate != "absent":
            records.append(record | {"score": rng.randrange(-9, 9), "retrieved_on": NEW})
        if fate not in ("absent", "kept"):
            # A withdrawal counts even if its copy does not say when it was taken.
            records.append(
                record | {"body": bodies[id_], "retrieved_on": NEW + 1 if fate == "updated" else None}
            )
        if fate in ("kept", "updated"):
            expected[bodies[id_]] = (bodies[parent], levels[id_])
    return records, expected


@pytest.mark.parametrize("seed", range(8))
async def test_any_order_gives_the_same_threads(archive_site, tmp_path, monkeypatch, seed):
    rng, name = random.Random(seed), f"order_{seed}"
    monkeypatch.setattr(sorter, "BATCH_RECORDS", rng.choice([7, 40, 4000]))
    # The threads share their comments' ids, so each reply has a false parent in another thread.
    threads = {f"{name}_{n}": thread(rng, post(f"{name}_{n}", name)) for n in range(3)}
    lines = [record for records, _ in threads.values() for record in records[1:]]
    lines += rng.sample(lines, 30)
    rng.shuffle(lines)
    count = rng.randint(1, 5)
    runs = [lines[n::count] for n in range(count)]
    runs[0] += [records[0] for records, _ in threads.values()]
    async with open_stores(archive_site.settings) as stores:
        for number, run in enumerate(runs):
            rng.shuffle(run)
            paths = [write(tmp_path / f"{number}-{half}", run[half::2]) for half in (0, 1)]
            report = await import_archives(stores, paths, Options(), all_consumers(), SILENT)
            assert not report.errors
    visitor = archive_site.visitor()
    posts = posts_of(visitor, name)
    assert len(posts) == len(threads)
    for shown in posts:
        _, expected = threads[shown["title"].removeprefix("Post ")]
        assert shape(visitor, shown["id"]) == expected
        assert shown["num_comments"] == len(expected)


def test_cycles_are_cut_even_across_runs(archive_site, load):
    head = post("cycles", "cycles")
    load([head, comment("self", head, "self"), comment("b", head, "a", created_utc=OLD + 1)])
    load([comment("a", head, "c"), comment("c", head, "b")])
    visitor = archive_site.visitor()
    (shown,) = posts_of(visitor, "cycles")
    assert shape(visitor, shown["id"]) == {"self": (None, 0), "b": (None, 0), "c": ("b", 1), "a": ("c", 2)}


@pytest.mark.parametrize("seed", range(20))
def test_any_parents_settle_into_a_tree(seed):
    rng = random.Random(seed)
    given = {id_: rng.choice([None, *range(1, 40)]) for id_ in range(1, 40)}
    parents, found = dict(given), {}
    depths.settle(parents, found)
    for id_, parent in parents.items():
        assert parent in (None, given[id_])
        assert found[id_] == (0 if parent is None else found[parent] + 1)
