"""A thread's shape and sort values in memory. It holds no text, and uses no recursion."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import starmap

from hubbub.features.threads.nodes import KEYS, RECORD, ROOT, CommentSort, InOrder, Node

# Fewer replies than this are sorted when asked for; more are kept in order.
KEPT_IN_ORDER = 24

_ByDepth = defaultdict[int, dict[int, int]]  # Changes of weight, by depth and then by comment.


class Tree:
    def __init__(self) -> None:
        self.nodes = {ROOT: Node(ROOT, ROOT, -1, 0, 0, 0, 0, 0)}
        self._replies: dict[int, list[Node]] = {}
        self._in_order: dict[int, dict[CommentSort, InOrder]] = {}
        self._awaited: defaultdict[int, int] = defaultdict(int)  # Weight under parents yet to arrive.

    def apply(self, records: bytes | memoryview) -> None:
        """Takes records in any order and any number of times: the highest version of each comment wins."""
        nodes, replies, in_order = self.nodes, self._replies, self._in_order
        changes: _ByDepth = defaultdict(dict)
        for record in starmap(Node, RECORD.iter_unpack(records)):
            node = nodes.get(record.id)
            if node is None:
                node = nodes[record.id] = record
                replies.setdefault(node.parent, []).append(node)
                # Most comments have no replies, so a new one is weighed here, and the change starts at its parent.
                change = node.weight = node.own + self._awaited.pop(node.id, 0)
                at_depth, changed = changes[node.depth - 1], node.parent
            elif record.version > node.version:
                for siblings in in_order.get(node.parent, {}).values():
                    siblings.remove(node)
                change, at_depth, changed = record.own - node.own, changes[node.depth], node.id
                node.version, node.own, node.score = record.version, record.own, record.score
                node.best, node.controversy = record.best, record.controversy
            else:
                continue
            if node.parent in in_order:
                for siblings in in_order[node.parent].values():
                    siblings.add(node)
            if change:
                at_depth[changed] = at_depth.get(changed, 0) + change
        for id_, change in self._spread(changes):
            if node := nodes.get(id_):
                node.weight += change
                if id_ and node.parent in in_order:
                    for siblings in in_order[node.parent].values():
                        siblings.reweighed(node)
            else:
                self._awaited[id_] += change

    def spread_upward(self, changes: Mapping[int, int]) -> Iterator[tuple[int, int]]:
        """Each comment's change with those of all below it added, visiting every ancestor once."""
        by_depth: _ByDepth = defaultdict(dict)
        for id_, change in changes.items():
            by_depth[self.nodes[id_].depth][id_] = change
        return self._spread(by_depth)

    def _spread(self, by_depth: _ByDepth) -> Iterator[tuple[int, int]]:
        nodes = self.nodes
        for depth in range(max(by_depth, default=-2), -2, -1):
            above = by_depth[depth - 1]
            for id_, change in by_depth.pop(depth).items():
                yield id_, change
                if id_ and (node := nodes.get(id_)):
                    above[node.parent] = above.get(node.parent, 0) + change

    def replies(self, parent: int, sort: CommentSort) -> Sequence[Node]:
        replies = self._replies.get(parent, ())
        if len(replies) > 1:
            kept = self.in_order(parent, sort)
            return kept.nodes if kept else sorted(replies, key=KEYS[sort])
        return replies

    def in_order(self, parent: int, sort: CommentSort) -> InOrder | None:
        """None if it has too few replies for their order to be kept."""
        replies = self._replies.get(parent, ())
        if len(replies) < KEPT_IN_ORDER:
            return None
        orders = self._in_order.setdefault(parent, {})
        if sort not in orders:
            orders[sort] = InOrder(replies, sort)
        return orders[sort]
