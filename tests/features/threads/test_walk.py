"""The tree and its walk, on random shapes."""

import random

import pytest

from hubbub.features.threads import walk
from hubbub.features.threads.cursors import cursor_for, place_of
from hubbub.features.threads.nodes import KEYS, MODERATOR_SHIFT, RECORD, ROOT
from hubbub.features.threads.tree import Tree

VISIBLE, WITHHELD, GONE = 1 + (1 << MODERATOR_SHIFT), 1 << MODERATOR_SHIFT, 0


def random_tree(chance, size):
    """Built from shuffled, repeated and outdated records. Returns it with each comment's parent and state."""
    parents, depths, states, records = {}, {ROOT: -1}, {}, []
    at_top, in_chain = chance.random(), chance.random()
    for id_ in range(1, size + 1):
        parent = id_ - 1 if chance.random() < in_chain else chance.randrange(id_)
        parents[id_] = parent = ROOT if chance.random() < at_top else parent
        depths[id_] = depths[parent] + 1
        for version in range(1, chance.randint(2, 4)):
            states[id_] = chance.choices([VISIBLE, WITHHELD, GONE], [6, 1, 1])[0]
            values = (chance.randint(-1, 2), chance.randrange(3) / 4, chance.randrange(2))
            records += [
                RECORD.pack(id_, parent, depths[id_], version, states[id_], *values)
            ] * chance.randint(1, 2)
    chance.shuffle(records)
    tree = Tree()
    for start in range(0, len(records), 97):
        tree.apply(b"".join(records[start : start + 97]))
        for sort in KEYS:
            for moderator in (
                False,
                True,
            ):  # So that later records must keep these orders and digits up to date.
                view = view_of(tree, sort, moderator)
                walk.walk_from(
                    view, view.start_of(ROOT), budget=1, depth=1, stub_size=chance.choice([9, 999])
                )
    return tree, parents, states


def view_of(tree, sort="best", moderator=False, own=()):
    return walk.TreeView(tree, sort, moderator=moderator, forced=own, hoisted=own)


@pytest.mark.parametrize("sort", KEYS)
def test_following_every_stub_reaches_each_comment_once_and_in_order(sort):
    for seed in range(60):
        chance = random.Random(f"{sort}{seed}")
        tree, parents, states = random_tree(chance, chance.choice([1, 10, 80, 300]))
        moderator, own = chance.random() < 0.3, chance.sample(sorted(parents), min(seed % 7, len(parents)))
        view = view_of(tree, sort, moderator, own)
        shown = {i for i, state in states.items() if state == VISIBLE or (moderator and state) or i in own}
        below = dict.fromkeys([ROOT, *parents], 0)
        for id_ in reversed(parents):
            below[id_] += id_ in shown
            below[parents[id_]] += below[id_]
        budget, depth = chance.choice([1, 2, 7, 50, 500]), chance.choice([1, 2, 8, 100])
        limits = {"budget": budget, "depth": depth, "stub_size": chance.choice([0, 1, 3, 100])}
        reached = []
        pending = [(walk.walk_from(view, view.start_of(ROOT), **limits), len(shown))]
        while pending:
            choice, promised = pending.pop()
            ids = [id_ for id_, _ in choice.comments]
            assert len(ids) <= budget and all(level < depth for _, level in choice.comments)
            assert (
                len(shown.intersection(ids)) + sum(stub.count for stub in choice.stubs.values()) == promised
            )
            reached += ids
            assert len(reached) <= len(parents), seed
            for stub in choice.stubs.values():
                if (seed % 2 or not stub.children) and stub.start:  # As a page's link does.
                    behind = walk.walk_from(view, place_of(cursor_for(stub.start)), **limits)
                else:
                    after = stub.after and place_of(cursor_for(stub.after))
                    behind = walk.walk_these(
                        view, [tree.nodes[int(i, 36)] for i in stub.children], after, **limits
                    )
                pending.append((behind, stub.count))
        assert sorted(reached) == [id_ for id_ in parents if below[id_]], seed
        first = view.start_of(ROOT).hoisted
        top = [id_ for id_ in reached if parents[id_] == ROOT]
        assert top == [*first, *sorted(set(top) - set(first), key=lambda id_: KEYS[sort](tree.nodes[id_]))]


def test_one_argument_cannot_eat_the_page():
    chance, tree, depths = random.Random(1), Tree(), {1: 0}
    tree.apply(RECORD.pack(1, ROOT, 0, 1, VISIBLE, 900, 0.99, 0))
    for id_ in range(2, 3000):
        parent = chance.randrange(1, id_)
        depths[id_] = depths[parent] + 1
        tree.apply(RECORD.pack(id_, parent, depths[id_], 1, VISIBLE, 500, 0.95, 0))
    tree.apply(b"".join(RECORD.pack(id_, ROOT, 0, 1, VISIBLE, 1, 0.3, 0) for id_ in range(3000, 3300)))
    view = view_of(tree)
    page = walk.walk_from(view, view.start_of(ROOT), budget=200, depth=8, stub_size=100).comments
    assert (len(page), page[0]) == (200, (1, 0))
    assert 10 <= sum(id_ in depths for id_, _ in page) <= 100
