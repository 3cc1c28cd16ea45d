"""A comment's place in its thread, and long lists of replies that are kept in order."""

import struct
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Literal, TypeAlias

from msgspec import Struct

from hubbub.core.ids import to_base36

CommentSort = Literal["best", "top", "new", "old", "controversial"]
Key: TypeAlias = tuple[float, int]

ROOT = 0
# Two counts in one number: comments that everyone sees, and above them those that moderators see.
MODERATOR_SHIFT = 28
COUNT_MASK = (1 << MODERATOR_SHIFT) - 1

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
    digits: str = ""  # Its id in base 36, once a stub has listed it.


KEYS: dict[CommentSort, Callable[[Node], Key]] = {
    "best": lambda node: (-node.best, node.id),
    "top": lambda node: (-node.score, node.id),
    "controversial": lambda node: (-node.controversy, node.id),
    "new": lambda node: (0, -node.id),
    "old": lambda node: (0, node.id),
}


def digits_of(node: Node) -> str:
    if not node.digits:
        node.digits = to_base36(node.id)
    return node.digits


class InOrder:
    """One parent's replies in one sort.

    A stub may list thousands of them, and visiting their nodes costs ten times as much as copying a list.
    So their digits stand in a list of their own, as far down as anyone has asked.
    """

    def __init__(self, nodes: Iterable[Node], sort: CommentSort) -> None:
        self._key = KEYS[sort]
        self.nodes = sorted(nodes, key=self._key)
        self._digits: dict[int, list[str]] = {}  # By the mask of one of the two counts.

    def add(self, node: Node) -> None:
        index = self._index_of(node)
        self.nodes.insert(index, node)
        for mask, known in self._digits.items():
            if index < len(known):
                known.insert(index, _if_counted(node, mask))

    def remove(self, node: Node) -> None:
        """Call it before the node's sort values change."""
        index = self._index_of(node)
        del self.nodes[index]
        for known in self._digits.values():
            del known[index : index + 1]

    def reweighed(self, node: Node) -> None:
        for mask, known in self._digits.items():
            if (index := self._index_of(node)) < len(known):
                known[index] = _if_counted(node, mask)

    def digits(self, mask: int) -> Iterator[str]:
        """Of each node in turn, but empty for one that has no weight under the mask."""
        known = self._digits.setdefault(mask, [])

        def further() -> Iterator[str]:
            for index in range(len(known), len(self.nodes)):
                known.append(_if_counted(self.nodes[index], mask))
                yield known[index]

        return chain(known, further())

    def _index_of(self, node: Node) -> int:
        return bisect_left(self.nodes, self._key(node), key=self._key)


def _if_counted(node: Node, mask: int) -> str:
    return digits_of(node) if node.weight & mask else ""
