"""The queue of reported and held items."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from hubbub.core.cursors import CursorFormat
from hubbub.features.access import gate
from hubbub.features.access.queries import community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.features.moderation import reviews
from hubbub.features.things.models import Comment, Ref, Thing
from hubbub.infra.stores import Stores

_CURSOR = CursorFormat(b"Q", "iq")
_START = (-(2**31), 0)


class Case(Struct):
    """An item, with what a moderator needs to judge it."""

    card: Card[Thing]
    reports: int
    reasons: list[tuple[str, int]]  # Most often given first.
    held_for: str
    post: Card[Thing] | None  # Of a comment.
    parent: Card[Thing] | None  # The comment that it answers.


async def read_queue(
    stores: Stores, viewer: Viewer, name: str | None, *, limit: int, after: str | None = None
) -> tuple[list[Case], str | None]:
    """Most reported first, then oldest. With no name, of all the viewer's communities: for an admin, the site."""
    ids: list[int] | None = None
    if name is not None:
        ids = [(await community_to_moderate(stores, viewer, name)).id]
    elif not gate.is_admin(viewer):
        ids = [community.id for community in await moderated_by(stores, viewer)]
    rank, item_id = _CURSOR.unpack(after) if after else _START
    found = await reviews.queued(stores.db, ids, after=(rank, item_id), limit=limit + 1)
    cases = await _cases(stores, viewer, found[:limit])
    cursor = _CURSOR.pack(-found[limit - 1].reports, found[limit - 1].ref.id) if len(found) > limit else None
    # The worker takes out what was settled elsewhere, and may not have done so yet.
    return [case for case in cases if _is_waiting(case)], cursor


async def case_of(stores: Stores, viewer: Viewer, ref: Ref) -> Case:
    """Any item that the viewer may open. Only its moderators learn of its reports."""
    card = await cards.open_one(stores, viewer, ref, anew=True)
    if gate.moderates(viewer, card.community.id):
        review = (await reviews.of(stores.db, [card.thing]))[ref.id]
        for case in await _cases(stores, viewer, [reviews.Queued(ref, review.reports, review.held_for)]):
            return case
    return Case(card, 0, [], "", None, None)


async def moderated_by(stores: Stores, viewer: Viewer) -> list[Community]:
    found = await communities.by_ids(stores.db, viewer.moderates)
    mine = [community for community in found.values() if not gate.refusal_to_moderate(viewer, community)]
    return sorted(mine, key=lambda community: community.name.lower())


def _is_waiting(case: Case) -> bool:
    state = case.card.thing.state
    return state == "held" or (state == "visible" and case.reports > 0)


async def _cases(stores: Stores, viewer: Viewer, entries: Sequence[reviews.Queued]) -> list[Case]:
    viewer = replace(viewer, uncached=True)
    shown = {card.thing.id: card for card in await cards.opened(stores, viewer, [e.ref for e in entries])}
    comments = [card.thing for card in shown.values() if isinstance(card.thing, Comment)]
    above = {Ref(c.post_id, parent) for c in comments for parent in (0, c.parent_id or 0)}
    context = {card.thing.id: card for card in await cards.opened(stores, viewer, list(above))}
    reasons = await reviews.reasons(stores.db, [entry.ref for entry in entries if entry.reports])
    cases = []
    for entry in entries:
        if card := shown.get(entry.ref.id):
            thing = card.thing
            case = Case(card, entry.reports, reasons[thing.id].most_common(), entry.held_for, None, None)
            if isinstance(thing, Comment):
                case.post, case.parent = context.get(thing.post_id), context.get(thing.parent_id or 0)
            cases.append(case)
    return cases
