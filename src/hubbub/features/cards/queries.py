"""Ids and a viewer in; visible items out."""

from collections.abc import Sequence
from typing import Any, cast

from hubbub.core.errors import NotFound
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards.loader import CardLoader, Refs
from hubbub.features.cards.models import Card, CommentCard, PostCard
from hubbub.features.cards.views import for_viewer, is_filtered, placeholder
from hubbub.features.things.models import Ref, Thing
from hubbub.infra.stores import Stores

REFILL_CHUNK = 50


async def listed(
    stores: Stores,
    viewer: Viewer,
    refs: Refs,
    *,
    with_withheld: bool = False,
    within: int = 0,
    withheld: list[Card[Thing]] | None = None,
) -> list[Card[Thing]]:
    """The candidates that belong in this viewer's list, in order.

    Those that another viewer might see differently are added to `withheld`.
    """
    shown = []
    filters = viewer.filters
    for card in await _load(stores, viewer, refs):
        allowed = gate.can_list(viewer, card.thing, card.community, with_withheld=with_withheld)
        if not allowed or card.thing.draft is not None:
            if withheld is not None:
                withheld.append(card)
            if not allowed:
                continue
            card = for_viewer(viewer, card)
        if filters is None or not is_filtered(viewer, filters, card, within=within):
            shown.append(card)
    return shown


async def first_listed(
    stores: Stores, viewer: Viewer, refs: Refs, count: int, **options: Any
) -> list[Card[Thing]]:
    """The first `count` of `listed`, loading no more candidates than it takes."""
    shown = await listed(stores, viewer, refs[:count], **options)
    for start in range(count, len(refs), REFILL_CHUNK):
        if len(shown) >= count:
            break
        shown += await listed(stores, viewer, refs[start : start + REFILL_CHUNK], **options)
    return shown[:count]


async def listed_posts(stores: Stores, viewer: Viewer, post_ids: Sequence[int]) -> list[PostCard]:
    return cast("list[PostCard]", await listed(stores, viewer, [(post_id, 0) for post_id in post_ids]))


async def opened(
    stores: Stores,
    viewer: Viewer,
    refs: Refs,
    *,
    anew: bool = False,
    withheld: list[Card[Thing]] | None = None,
) -> list[Card[Thing]]:
    """The items that the viewer may open by id. Their filters do not apply. `anew` follows a write."""
    shown = []
    for card in await _load(stores, viewer, refs, anew=anew):
        allowed = gate.can_open(viewer, card.thing, card.community)
        if withheld is not None and (not allowed or card.thing.draft is not None):
            withheld.append(card)
        if allowed:
            shown.append(for_viewer(viewer, card))
    return shown


async def open_one(stores: Stores, viewer: Viewer, ref: Ref, **options: Any) -> Card[Thing]:
    for card in await opened(stores, viewer, [ref], **options):
        return card
    raise NotFound("item")


async def thread_head(stores: Stores, viewer: Viewer, post_id: int, withheld: list[Card[Thing]]) -> PostCard:
    """The post above a thread. Like a comment, one that is gone keeps its place while it has replies."""
    for card in cast("list[PostCard]", await _load(stores, viewer, [(post_id, 0)])):
        if card.thing.state != "visible" or card.thing.draft is not None:
            withheld.append(card)
        if gate.can_open(viewer, card.thing, card.community):
            return for_viewer(viewer, card)
        if card.thing.num_comments and gate.can_read(viewer, card.community):
            return placeholder(card)
    raise NotFound("post")


async def thread_comments(
    stores: Stores, viewer: Viewer, refs: Refs, withheld: list[Card[Thing]], *, asked_for: int = 0
) -> dict[int, CommentCard]:
    """By id, with a placeholder for each that the viewer may not see, or asked not to."""
    cards = {}
    filters = viewer.filters
    for card in cast("list[CommentCard]", await _load(stores, viewer, refs)):
        comment, community = card.thing, card.community
        if not gate.can_read(viewer, community):
            raise NotFound("post")
        if not comment.listed or comment.draft is not None:
            withheld.append(card)
        if comment.id == asked_for and gate.can_open(viewer, comment, community):
            cards[comment.id] = for_viewer(viewer, card)
        elif not gate.can_list(viewer, comment, community, with_withheld=True):
            cards[comment.id] = placeholder(card)
        elif filters is not None and is_filtered(viewer, filters, card, within=community.id):
            cards[comment.id] = placeholder(card, "[hidden]")
        else:
            cards[comment.id] = for_viewer(viewer, card)
    return cards


async def _load(stores: Stores, viewer: Viewer, refs: Refs, *, anew: bool = False) -> list[Card[Thing]]:
    # What is read for a visitor goes into a shared page, whose own lifetime uses up the time of trust.
    cached = viewer.id != 0 and not viewer.uncached and not anew
    return await stores.part(CardLoader).load(refs, cached=cached)
