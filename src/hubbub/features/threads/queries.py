"""Slices of a thread, as one viewer sees them."""

from collections.abc import Sequence

from msgspec import Struct

from hubbub.core.errors import Invalid, NotFound
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card, CommentCard, PostCard
from hubbub.features.things.models import Thing
from hubbub.features.threads import walk
from hubbub.features.threads.cursors import place_of
from hubbub.features.threads.index import ThreadIndex
from hubbub.features.threads.nodes import ROOT, CommentSort
from hubbub.features.threads.tree import Tree
from hubbub.features.threads.walk import STUB_CHILDREN, Choice, Stub, TreeView
from hubbub.infra.stores import Stores

LIMIT = 200
MAX_LIMIT = 500
DEPTH = 8
# Also the most `context`. Deeper nesting would overflow many JSON readers.
MAX_DEPTH = 100


class Slice(Struct):
    post: PostCard
    comments: list[tuple[CommentCard, int]]  # With its level from 0, each followed by its replies.
    stubs: dict[int, Stub]  # By the parent's id, which is 0 at the top.
    withheld: list[Card[Thing]]


async def thread(
    stores: Stores,
    viewer: Viewer,
    post_id: int,
    *,
    sort: CommentSort = "best",
    limit: int = LIMIT,
    depth: int = DEPTH,
    root: int | None = None,
    context: int = 0,
    stub_size: int = STUB_CHILDREN,
) -> Slice:
    """From the top, or from the comment `root` under so many of its ancestors.

    Stubs list up to `stub_size` of the replies that they hide, which may be none.
    """
    withheld: list[Card[Thing]] = []
    post = await cards.thread_head(stores, viewer, post_id, withheld)
    view = await _view(stores, viewer, post, sort, root)
    if root is None:
        choice = walk.walk_from(view, view.start_of(ROOT), budget=limit, depth=depth, stub_size=stub_size)
        return await _slice(stores, viewer, post, choice, withheld)
    node = view.tree.nodes.get(root)
    if node is None:
        raise NotFound("comment")
    choice = walk.walk_these(view, [node], None, budget=limit, depth=depth, stub_size=stub_size)
    ancestors: list[int] = []
    while len(ancestors) < context and node.parent and (node := view.tree.nodes.get(node.parent)):
        ancestors.append(node.id)
    choice.comments = [(id_, level) for level, id_ in enumerate(reversed(ancestors))] + [
        (id_, level + len(ancestors)) for id_, level in choice.comments
    ]
    found = await _slice(stores, viewer, post, choice, withheld, root)
    if all(card.thing.id != root for card, _ in found.comments):
        raise NotFound("comment")
    return found


async def more(
    stores: Stores,
    viewer: Viewer,
    post_id: int,
    *,
    children: Sequence[int] = (),
    after: str | None = None,
    sort: CommentSort = "best",
    limit: int = LIMIT,
    stub_size: int = STUB_CHILDREN,
    most_children: int | None = None,
) -> Slice:
    """What a stub hides: its `children` and a stub for the rest, or with a cursor alone, a page from there."""
    place = place_of(after) if after else None
    withheld: list[Card[Thing]] = []
    post = await cards.thread_head(stores, viewer, post_id, withheld)
    view = await _view(stores, viewer, post, sort, None, children)
    if children:
        siblings = [view.tree.nodes[id_] for id_ in dict.fromkeys(children) if id_ in view.tree.nodes]
        if len({node.parent for node in siblings} | ({place.parent} if place else set())) > 1:
            raise Invalid("children", "The children, and the cursor, must come from one stub.")
        choice = walk.walk_these(
            view, siblings, place, budget=limit, depth=DEPTH, stub_size=stub_size, most=most_children
        )
    elif place:
        choice = walk.walk_from(view, place, budget=limit, depth=DEPTH, stub_size=stub_size)
    else:
        raise Invalid("children", "Give a stub's `children`, its `after`, or both.")
    return await _slice(stores, viewer, post, choice, withheld)


async def _view(
    stores: Stores,
    viewer: Viewer,
    post: PostCard,
    sort: CommentSort,
    root: int | None,
    named: Sequence[int] = (),
) -> TreeView:
    own = sorted((ref[1] for ref in viewer.fresh if ref[0] == post.thing.id and ref[1]), reverse=True)
    forced = [*own, root] if root else own
    pinned = post.thing.attrs.pinned_comment
    moderator = gate.moderates(viewer, post.community.id)
    # Many posts have no comment, and need no index to say so.
    has_any = post.thing.num_comments or moderator or forced or named
    tree = (
        await stores.part(ThreadIndex).tree(post.thing.id, holding=[*forced, *named]) if has_any else Tree()
    )
    return TreeView(
        tree,
        sort,
        moderator=moderator,
        forced=forced,
        hoisted=[pinned, *own] if pinned else own,
    )


async def _slice(
    stores: Stores, viewer: Viewer, post: PostCard, choice: Choice, withheld: list[Card[Thing]], root: int = 0
) -> Slice:
    """Loads the chosen comments. The rows decide, not the index, which may be behind."""
    refs = [(post.thing.id, id_) for id_, _ in choice.comments]
    loaded = await cards.thread_comments(stores, viewer, refs, withheld, asked_for=root)
    kept: list[tuple[CommentCard, int]] = []
    for id_, level in reversed(choice.comments):
        card = loaded.get(id_)
        if card is None:
            raise NotFound("comment")
        has_replies = id_ in choice.stubs or (kept and kept[-1][1] > level)
        if has_replies or not card.is_placeholder:
            kept.append((card, level))
    kept.reverse()
    return Slice(post, kept, choice.stubs, withheld)
