"""Chooses a page of a thread under a budget, and leaves a stub at every cut. Pure."""

import heapq
import math
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, count, filterfalse, islice

from msgspec import Struct

from hubbub.features.threads.nodes import COUNT_MASK, KEYS, MODERATOR_SHIFT, CommentSort, Key, Node, digits_of
from hubbub.features.threads.tree import Tree

STUB_CHILDREN = 100
MAX_HOISTED = 4

# Every candidate has a price, and the cheapest is taken next. A top-level comment costs one more than the
# one before it. A reply costs more the deeper it is, and the more its top-level comment has had already,
# so that one argument cannot eat the page.
REPLY_PRICE = 3
DEPTH_PRICE = 2
BRANCH_PRICE = 2


class Place(Struct, frozen=True, gc=False):
    """A point among one parent's replies. It names those that were put first, so that none comes twice."""

    parent: int
    hoisted: tuple[int, ...]
    after: Key = (-math.inf, -1)


class Stub(Struct, gc=False):
    parent: int  # 0 at the top.
    count: int  # How many comments it hides, at any depth.
    children: list[str]  # The ids of the first hidden direct replies, in base 36.
    after: Place | None  # Where those that `children` has no room for begin.
    start: Place | None  # Where all that it hides begins.


class Choice(Struct):
    comments: list[tuple[int, int]]  # (id, level from 0), each followed by its replies.
    stubs: dict[int, Stub]  # By parent.


class TreeView:
    """A tree in one order, for one viewer."""

    def __init__(
        self,
        tree: Tree,
        sort: CommentSort,
        *,
        moderator: bool,
        forced: Collection[int],
        hoisted: Sequence[int],
    ) -> None:
        """`forced` comments count whatever their state. `hoisted` ones go first under their parents."""
        self.tree = tree
        self._sort = sort
        self._key = KEYS[sort]
        self._shift = MODERATOR_SHIFT if moderator else 0
        self._mask = COUNT_MASK << self._shift
        present = (tree.nodes[id_] for id_ in forced if id_ in tree.nodes)
        self._forced = {node.id: 1 for node in present if not node.own >> self._shift & 1}
        self._added = dict(tree.spread_upward(self._forced))
        self._hoisted: dict[int, list[int]] = {}
        for id_ in dict.fromkeys(hoisted):
            if id_ in tree.nodes:
                self._hoisted.setdefault(tree.nodes[id_].parent, []).append(id_)

    def weight(self, node: Node) -> int:
        return (node.weight >> self._shift & COUNT_MASK) + self._added.get(node.id, 0)

    def weight_below(self, node: Node) -> int:
        return self.weight(node) - self.own_weight(node)

    def own_weight(self, node: Node) -> int:
        return node.own >> self._shift & 1 or node.id in self._forced

    def start_of(self, parent: int) -> Place:
        return Place(parent, tuple(self._hoisted[parent][:MAX_HOISTED]) if parent in self._hoisted else ())

    def replies(self, place: Place) -> Iterator[Node]:
        """The replies after a place that show, or have something below them that does."""
        hoisted, mask, added = place.hoisted, self._mask, self._added
        if hoisted:
            yield from self._hoisted_after(place)
        in_order = self.tree.replies(place.parent, self._sort)
        for node in islice(in_order, self._cut(in_order, place), None):
            if (node.weight & mask or node.id in added) and node.id not in hoisted:
                yield node

    def kept_digits(self, place: Place) -> Iterator[str] | None:
        """The digits of `replies`, if the tree keeps them, and this viewer sees no more of them than others do."""
        kept, nodes = self.tree.in_order(place.parent, self._sort), self.tree.nodes
        if kept is None or self._sees_more_at(place):
            return None
        shown = filter(None, islice(kept.digits(self._mask), self._cut(kept.nodes, place), None))
        if not place.hoisted:
            return shown
        put_first = {digits_of(nodes[id_]) for id_ in place.hoisted if id_ in nodes}
        return chain(map(digits_of, self._hoisted_after(place)), filterfalse(put_first.__contains__, shown))

    def weight_from(self, place: Place, besides: Iterable[Node] = ()) -> int:
        """Of the replies after a place. It counts those before it, of which a long thread has far fewer."""
        parent, hoisted = place.parent, place.hoisted
        nodes, in_order = self.tree.nodes, self.tree.replies(parent, self._sort)
        gone = {node.id for node in islice(in_order, self._cut(in_order, place)) if node.id not in hoisted}
        gone.update(id_ for rank, id_ in enumerate(hoisted) if (-math.inf, rank) <= place.after)
        gone.update(node.id for node in besides)
        whole = self.weight_below(nodes[parent]) if parent in nodes else sum(map(self.weight, in_order))
        return whole - sum(
            self.weight(node) for id_ in gone if id_ and (node := nodes.get(id_)) and node.parent == parent
        )

    def past(self, place: Place, node: Node) -> Place:
        """The place after one of the replies that come from `place`."""
        hoisted = place.hoisted
        after = (-math.inf, hoisted.index(node.id)) if node.id in hoisted else self._key(node)
        return Place(place.parent, hoisted, after)

    def _sees_more_at(self, place: Place) -> bool:
        """Whether a reply that is not hoisted shows to this viewer alone."""
        added = (self.tree.nodes.get(id_) for id_ in self._added if id_ and id_ not in place.hoisted)
        return any(node and node.parent == place.parent and not node.weight & self._mask for node in added)

    def _cut(self, in_order: Sequence[Node], place: Place) -> int:
        return bisect_right(in_order, place.after, key=self._key) if place.after[0] > -math.inf else 0

    def _hoisted_after(self, place: Place) -> list[Node]:
        later = (id_ for rank, id_ in enumerate(place.hoisted) if (-math.inf, rank) > place.after)
        nodes = map(self.tree.nodes.get, later)
        return [node for node in nodes if node and node.parent == place.parent and self.weight(node)]


class _Siblings(Struct):
    """The replies of one parent, as far as they have been taken."""

    place: Place | None
    rest: Iterator[Node]
    hidden: int
    level: int
    taken: list[tuple[int, "_Siblings | None"]] = []
    price: int = 0
    branch: list[int] = []  # One number, shared by a branch: how many comments it has had.
    last: Node | None = None
    named: Collection[int] = ()  # Those that were asked for by id, and come before `place`.


def walk_from(view: TreeView, place: Place, *, budget: int, depth: int, stub_size: int) -> Choice:
    """The replies from a place on."""
    if place.parent not in view.tree.nodes:
        return Choice([], {})
    hidden = view.weight_from(place)
    return _walk(
        view, _Siblings(place, view.replies(place), hidden, 0), place.parent, 0, budget, depth, stub_size
    )


def walk_these(
    view: TreeView,
    siblings: Sequence[Node],
    then: Place | None,
    *,
    budget: int,
    depth: int,
    stub_size: int,
    most: int | None = None,
) -> Choice:
    """Exactly these replies of one parent, as far as the budget goes, and a stub for those from `then` on.

    No more than `most` of them are taken, which leaves budget for their replies.
    """
    named = {node.id for node in siblings}
    given = [node for node in siblings if view.weight(node)]
    later = (node for node in (view.replies(then) if then else ()) if node.id not in named)
    hidden = sum(map(view.weight, given)) + (view.weight_from(then, siblings) if then else 0)
    top = _Siblings(then, chain(given, later), hidden, 0, named=named)
    parent = siblings[0].parent if siblings else then.parent if then else 0
    return _walk(view, top, parent, min(len(given), most or budget) or -1, budget, depth, stub_size)


def _walk(
    view: TreeView, top: _Siblings, parent: int, exactly: int, budget: int, depth: int, stub_size: int
) -> Choice:
    """`exactly` is how many of `top` to take; 0 leaves it to their price, and -1 takes none."""
    serial = count()
    offers: list[tuple[int, int, _Siblings]] = []
    cuts = {parent: top}

    def take(siblings: _Siblings) -> None:
        node = next(siblings.rest, None)
        if node is None:
            siblings.hidden = 0
            return
        siblings.last = node
        siblings.hidden -= (weight := view.weight(node))
        branch = [0] if siblings is top else siblings.branch
        branch[0] += 1
        replies = None
        if below := weight - view.own_weight(node):
            place = view.start_of(node.id)
            replies = cuts[node.id] = _Siblings(
                place, view.replies(place), below, siblings.level + 1, [], siblings.price, branch
            )
            if replies.level < depth:
                offer(replies)
        siblings.taken.append((node.id, replies))
        if siblings is top and exactly:
            siblings.price += 1
        elif siblings.hidden > 0:
            offer(siblings)

    def offer(siblings: _Siblings) -> None:
        siblings.price += REPLY_PRICE + DEPTH_PRICE * (siblings.level - 1) if siblings.level else 1
        had = siblings.branch[0] if siblings.level else 0
        heapq.heappush(offers, (siblings.price + BRANCH_PRICE * had, next(serial), siblings))

    for _ in range(exactly):
        take(top)
    if not exactly:
        offer(top)
    for _ in range(budget - max(exactly, 0)):
        if not offers:
            break
        take(heapq.heappop(offers)[2])
    stubs = (_stub(view, id_, siblings, stub_size) for id_, siblings in cuts.items() if siblings.hidden > 0)
    return Choice(_in_reading_order(top), {s.parent: s for s in stubs if s.children or not stub_size})


def _stub(view: TreeView, parent: int, siblings: _Siblings, size: int) -> Stub:
    start = _past(view, siblings, siblings.last)
    if not size:
        return Stub(parent, siblings.hidden, [], start, start)
    listed = view.kept_digits(start) if start and not siblings.named else None
    children, after = list(islice(listed or map(digits_of, siblings.rest), size + 1)), None
    if len(children) > size:
        children.pop()
        after = _past(view, siblings, view.tree.nodes[int(children[-1], 36)])
    return Stub(parent, siblings.hidden, children, after, start)


def _past(view: TreeView, siblings: _Siblings, node: Node | None) -> Place | None:
    place = siblings.place
    return view.past(place, node) if place and node and node.id not in siblings.named else place


def _in_reading_order(top: _Siblings) -> list[tuple[int, int]]:
    comments = []
    path = [iter(top.taken)]
    while path:
        taken = next(path[-1], None)
        if taken is None:
            path.pop()
            continue
        comments.append((taken[0], len(path) - 1))
        if taken[1] is not None:
            path.append(iter(taken[1].taken))
    return comments
