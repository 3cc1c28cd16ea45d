"""Threads too long for one statement, or for the cache, with those limits turned down."""

import asyncio

import pytest

from hubbub.features.threads import index, source
from hubbub.features.threads.index import ThreadIndex
from hubbub.features.threads.nodes import COUNT_MASK, ROOT


async def threads_of(world, *sizes):
    community, _ = await world.community()
    posts = await world.old_posts(community, [(1, 100)] * len(sizes))
    for post_id, size in zip(posts, sizes, strict=True):
        await world.old_comments(post_id, [None, *range(size - 1)])
    return posts


@pytest.mark.parametrize("size", [9, 10, 11, 30])
async def test_a_thread_read_in_stretches_is_whole(world, monkeypatch, size):
    monkeypatch.setattr(source, "RECORDS_AT_ONCE", 10)
    monkeypatch.setattr(source, "SHORT_THREAD", 5)
    (post_id,) = await threads_of(world, size)
    tree = await ThreadIndex(world.stores).tree(post_id)
    assert len(tree.nodes) - 1 == tree.nodes[ROOT].weight & COUNT_MASK == size


async def test_short_and_long_threads_that_are_read_together_are_each_whole(world, monkeypatch):
    monkeypatch.setattr(source, "SHORT_THREAD", 10)
    sizes = [1, 9, 10, 11, 30, 2]
    posts = await threads_of(world, *sizes)
    trees = await asyncio.gather(*map(ThreadIndex(world.stores).tree, [*posts, 12345]))
    assert [tree.nodes[ROOT].weight & COUNT_MASK for tree in trees] == [*sizes, 0]


async def test_one_thread_larger_than_the_cache_stays_beside_small_ones(world, monkeypatch):
    monkeypatch.setattr(index, "CACHE_BYTES", 50 * index.NODE_BYTES)
    giant, other_giant, small = await threads_of(world, 100, 100, 2)
    tree = ThreadIndex(world.stores).tree
    kept = [await tree(giant), await tree(small)]
    assert [await tree(giant), await tree(small)] == kept
    await tree(other_giant)
    assert await tree(giant) is not kept[0]
