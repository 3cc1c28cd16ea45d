"""Keeps this process's trees up to date with their logs."""

import asyncio
import time
from collections.abc import Collection

from msgspec import Struct

from hubbub.core.ids import seconds_of
from hubbub.core.lru import Lru
from hubbub.features.threads import log, source
from hubbub.features.threads.log import Bookmark
from hubbub.features.threads.nodes import COUNT_MASK, RECORD, ROOT
from hubbub.features.threads.tree import Tree
from hubbub.infra.batching import Batcher, SingleFlight, Throttle
from hubbub.infra.stores import Stores
from hubbub.infra.valkey import ValkeyDown

CACHE_BYTES = 192 << 20
IDLE_SECONDS = 3600
TREE_BYTES = 1500
NODE_BYTES = 330
# No tree counts for more of the cache than this. One that outweighed it all would push out every other, and be
# pushed out by the next, at seconds for each reload. Being over half, it lets only one such tree stay.
HEAVIEST_SHARE = 0.6
REBUILDS_AT_ONCE = 3
REBUILD_PATIENCE_SECONDS = 5.0
# While Valkey is down, a thread is read from the rows no more often than this.
FALLBACK_SECONDS = 2.0
# Each of a big thread's many writers gets a page of their own, and they need not each ask for its log.
BIG_THREAD = 10_000
BIG_THREAD_SECONDS = 0.2
SETTLED_SECONDS = 70  # The time that a comment may take to show under overload, and a page's life.
# A huge thread is loaded in steps of this many bytes, between which other requests get their turn.
STEP_BYTES = 20_000 * RECORD.size


class _Kept(Struct):
    tree: Tree
    bookmark: Bookmark
    read_at: float


class ThreadIndex:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._kept: Lru[int, _Kept] = Lru(CACHE_BYTES)
        stores.every(IDLE_SECONDS, self._kept.drop_idle)
        self._flights: SingleFlight[int, Tree] = SingleFlight()
        self._throttle = Throttle(REBUILDS_AT_ONCE, REBUILD_PATIENCE_SECONDS)
        self._short_ones: Batcher[int, bytes | None] = Batcher(
            lambda post_ids: stores.replica.read(lambda db: source.records_if_short(db, post_ids))
        )

    async def tree(self, post_id: int, *, holding: Collection[int] = ()) -> Tree:
        """Comments in `holding` that the worker has not reached yet are added from the rows, with their parents."""
        kept = self._kept.get(post_id)
        if (
            kept
            and len(kept.tree.nodes) > BIG_THREAD
            and time.monotonic() < kept.read_at + BIG_THREAD_SECONDS
        ):
            tree = kept.tree
        else:
            tree = await self._flights.join(post_id, lambda: self._catch_up(post_id))
        if missing := [(post_id, id_) for id_ in holding if id_ not in tree.nodes]:
            tree.apply((await source.records_by_post(self._stores.db, missing)).get(post_id, b""))
        if _any_detached(tree, holding):
            await _apply_in_steps(tree, await self._read_rows(post_id))
        return tree

    def settled_parent(self, post_id: int, comment_id: int) -> int | None:
        """The comment that this one answers, if this process knows it, and every page built lately did too."""
        nodes = kept.tree.nodes if (kept := self._kept.get(post_id)) else {}
        node = nodes.get(comment_id)
        parent = nodes.get(node.parent) if node else None
        if parent and parent.own & COUNT_MASK and seconds_of(parent.id) < time.time() - SETTLED_SECONDS:
            return parent.id
        return None

    async def _catch_up(self, post_id: int) -> Tree:
        kept = self._kept.get(post_id)
        began = time.monotonic()
        try:
            tail = await log.tail(self._stores, post_id, kept.bookmark if kept else Bookmark())
            tree, bookmark = kept.tree if kept and tail.continues else Tree(), tail.bookmark
            if not tail.continues and not tail.is_filled:
                records = await self._read_rows(post_id)
                if tail.is_new:
                    bookmark = await log.fill(self._stores, post_id, bookmark, records)
                await _apply_in_steps(tree, records)
            await _apply_in_steps(tree, tail.records)
        except ValkeyDown:
            if kept and began < kept.read_at + FALLBACK_SECONDS:
                return kept.tree
            tree, bookmark = Tree(), Bookmark()
            await _apply_in_steps(tree, await self._read_rows(post_id))
        size = min(TREE_BYTES + NODE_BYTES * len(tree.nodes), int(CACHE_BYTES * HEAVIEST_SHARE))
        self._kept.put(post_id, _Kept(tree, bookmark, began), size)
        return tree

    async def _read_rows(self, post_id: int) -> bytes:
        if (records := await self._short_ones(post_id)) is not None:
            return records
        async with self._throttle:
            return await self._stores.replica.read(lambda db: source.all_records(db, post_id))


async def _apply_in_steps(tree: Tree, records: bytes) -> None:
    for start in range(0, len(records), STEP_BYTES):
        if start:
            await asyncio.sleep(0)
        tree.apply(memoryview(records)[start : start + STEP_BYTES])


def _any_detached(tree: Tree, ids: Collection[int]) -> bool:
    """Whether some ancestor of one of these comments is not in the tree."""
    attached = {ROOT}
    for id_ in ids:
        if id_ not in tree.nodes:
            continue
        while id_ not in attached:
            attached.add(id_)
            id_ = tree.nodes[id_].parent
            if id_ not in tree.nodes:
                return True
    return False
