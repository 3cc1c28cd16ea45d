"""A thread's shape and sort values in memory. It holds no text, and uses no recursion."""

import struct
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import starmap
from typing import Literal, TypeAlias

from msgspec import Struct

CommentSort = Literal["best", "top", "new", "old", "controversial"]
Key: TypeAlias = tuple[float, int]

ROOT = 0
# Two counts in one number: comments that everyone sees, and above them those that moderators see.
MODERATOR_SHIFT = 28
COUNT_MASK = (1 << MODERATOR_SHIFT) - 1
# Fewer replies than this are sorted when asked for; more are kept in order.
KEPT_IN_ORDER = 24

RECORD = struct.Struct(">qqiiiiff")


class Node(Struct, gc=False):
    """The fields up to `weight` are a RECORD."""

    id: int
    parent: int
    depth: int
    version: int
    own: int  # What it adds to the two counts.
    score: int
    best: float
    controversy: float
    weight: int = 0  # The two counts of it and all below it.


KEYS: dict[CommentSort, Callable[[Node], Key]] = {
    "best": lambda node: (-node.best, node.id),
    "top": lambda node: (-node.score, node.id),
    "controversial": lambda node: (-node.controversy, node.id),
    "new": lambda node: (0, -node.id),
    "old": lambda node: (0, node.id),
}


class Tree:
    def __init__(self) -> None:
        self.nodes = {ROOT: Node(ROOT, ROOT, -1, 0, 0, 0, 0, 0)}
        self._replies: dict[int, list[Node]] = {}
        self._in_order: dict[int, dict[CommentSort, list[Node]]] = {}
        self._awaited: defaultdict[int, int] = defaultdict(int)  # Weight under parents yet to arrive.

    def apply(self, records: bytes | memoryview) -> None:
        """Takes records in any order and any number of times: the highest version of each comment wins."""
        nodes, replies, in_order = self.nodes, self._replies, self._in_order
        changes: dict[int, int] = {}
        for record in starmap(Node, RECORD.iter_unpack(records)):
            node = nodes.get(record.id)
            if node is None:
                node = nodes[record.id] = record
                replies.setdefault(node.parent, []).append(node)
                change = node.own + self._awaited.pop(node.id, 0)
            elif record.version > node.version:
                for sort, siblings in in_order.get(node.parent, {}).items():
                    del siblings[bisect_left(siblings, KEYS[sort](node), key=KEYS[sort])]
                change = record.own - node.own
                node.version, node.own, node.score = record.version, record.own, record.score
                node.best, node.controversy = record.best, record.controversy
            else:
                continue
            if node.parent in in_order:
                for sort, siblings in in_order[node.parent].items():
                    insort(siblings, node, key=KEYS[sort])
            if change:
                changes[node.id] = changes.get(node.id, 0) + change
        for id_, change in self.spread_upward(changes):
            if node := nodes.get(id_):
                node.weight += change
            else:
                self._awaited[id_] += change

    def spread_upward(self, changes: Mapping[int, int]) -> Iterator[tuple[int, int]]:
        """Each comment's change with those of all below it added, visiting every ancestor once."""
        nodes = self.nodes
        by_depth: defaultdict[int, dict[int, int]] = defaultdict(dict)
        for id_, change in changes.items():
            by_depth[nodes[id_].depth][id_] = change
        for depth in range(max(by_depth, default=-2), -2, -1):
            above = by_depth[depth - 1]
            for id_, change in by_depth.pop(depth).items():
                yield id_, change
                if id_ and (node := nodes.get(id_)):
                    above[node.parent] = above.get(node.parent, 0) + change

    def replies(self, parent: int, sort: CommentSort) -> Sequence[Node]:
        replies = self._replies.get(parent, ())
        if len(replies) < KEPT_IN_ORDER:
            return sorted(replies, key=KEYS[sort]) if len(replies) > 1 else replies
        orders = self._in_order.setdefault(parent, {})
        if sort not in orders:
            orders[sort] = sorted(replies, key=KEYS[sort])
        return orders[sort]
