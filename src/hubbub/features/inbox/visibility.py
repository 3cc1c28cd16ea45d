"""Decides what a notice shows to its reader now. Pages and the unread count both go by it."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

from msgspec import Struct

from hubbub.core.ids import to_base36
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.models import Account
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card
from hubbub.features.cards.views import is_filtered
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.features.inbox import models, store
from hubbub.features.inbox.models import Entry
from hubbub.features.notices import conversations
from hubbub.features.notices.models import Delivered, Notice
from hubbub.features.things.models import Comment, Post, Thing
from hubbub.infra.stores import Stores

_DEEDS = {
    models.FOLLOW: "follows you",
    models.FOLLOW_REQUEST: "asks to follow you",
    models.FOLLOW_APPROVED: "approved your request to follow",
}


class _Facts(Struct):
    opened: Mapping[int, Mapping[int, Card[Thing]]]  # By reader, then by item.
    people: Mapping[int, Account]
    homes: Mapping[int, Community]
    members: Mapping[int, int | None]
    pending: Mapping[store.Pair, bool]
    requests: Mapping[store.Pair, str]


def is_news(viewer: Viewer, card: Card[Thing]) -> bool:
    """Whether a reply or mention is for this viewer's eyes. Muting a community does not silence its replies."""
    filters = viewer.filters
    return (
        card.thing.listed
        and gate.can_list(viewer, card.thing, card.community)
        and not (filters and is_filtered(viewer, filters, card, within=card.community.id))
    )


async def entries_of(
    stores: Stores, readers: Mapping[int, Viewer], delivered: Sequence[Delivered]
) -> list[Entry | None]:
    """None for each notice that is hidden. It reads the database, and no cache."""
    facts = await _facts(stores, readers, [each.notice for each in delivered])
    return [
        _entry(reader, each, facts) if (reader := readers.get(each.notice.account_id)) else None
        for each in delivered
    ]


async def _facts(stores: Stores, readers: Mapping[int, Viewer], sent: list[Notice]) -> _Facts:
    refs: defaultdict[int, set[tuple[int, int]]] = defaultdict(set)
    for notice in sent:
        if notice.post_id and notice.account_id in readers:
            refs[notice.account_id] |= {(notice.post_id, notice.comment_id), (notice.post_id, 0)}
    # At once, so that all readers' cards come from one read.
    opened = await asyncio.gather(
        *(cards.opened(stores, readers[id_], list(wanted), anew=True) for id_, wanted in refs.items())
    )
    talks = {(n.community_id or 0, n.conversation_id) for n in sent if n.conversation_id}
    asks = [(n.community_id or 0, n.actor_id or 0) for n in sent if n.kind == models.JOIN_REQUEST]
    async with stores.db.connection() as conn:
        return _Facts(
            {id_: {c.thing.id: c for c in found} for id_, found in zip(refs, opened, strict=True)},
            await accounts.by_ids(conn, {n.actor_id for n in sent if n.actor_id}),
            await communities.by_ids(conn, {n.community_id for n in sent if n.community_id}),
            await conversations.members_of(conn, talks),
            await store.follows_pending(conn, (_follow_of(n) for n in sent if n.kind in _DEEDS)),
            await store.join_messages(conn, asks),
        )


def _follow_of(notice: Notice) -> store.Pair:
    pair = (notice.account_id, notice.actor_id or 0)
    return pair[::-1] if notice.kind == models.FOLLOW_APPROVED else pair


def _entry(viewer: Viewer, delivered: Delivered, facts: _Facts) -> Entry | None:
    notice, kind = delivered.notice, delivered.notice.kind
    opened = facts.opened.get(viewer.id, {})
    card = opened.get(notice.comment_id or notice.post_id)
    # What was said about an item may quote it, so the notice goes with the item.
    if notice.post_id and card is None:
        return None
    post = opened.get(notice.post_id) if notice.comment_id else None
    actor, home = facts.people.get(notice.actor_id or 0), facts.homes.get(notice.community_id or 0)
    entry = partial(
        Entry,
        id=delivered.id,
        kind=kind,
        created_at=delivered.created_at,
        is_read=delivered.is_read,
        actor=actor.name if actor else None,
        community=home.name if home and not home.is_profile else None,
        card=card,
        post_title=post.thing.title if post and isinstance(post.thing, Post) else None,
    )
    if kind in models.ABOUT_ITEMS:
        if card is None or not is_news(viewer, card):
            return None
        who = actor.name if actor else "A former member"
        return entry(subject=f"{who} {_deed(kind, card.thing)}", link=card.permalink)
    if kind in models.ABOUT_PEOPLE:
        if actor is None or viewer.blocks(actor.id):
            return None
        if kind in _DEEDS:
            stands = facts.pending.get(_follow_of(notice)) == (kind == models.FOLLOW_REQUEST)
            return entry(subject=f"{actor.name} {_DEEDS[kind]}", link=f"/u/{actor.name}/") if stands else None
        if home is None or (home.id, actor.id) not in facts.requests or not _moderates(viewer, home):
            return None
        return entry(
            subject=f"{actor.name} asks to join r/{home.name}",
            text=facts.requests[home.id, actor.id],
            link=f"/mod/{home.name}/members",
        )
    link = card.permalink if card else home.path if home and gate.can_read(viewer, home) else None
    if talk := notice.conversation_id:
        if home is None or talk not in facts.members:
            return None
        is_own = facts.members[talk] == viewer.id
        if not (is_own or _moderates(viewer, home)):
            return None
        link = f"/{'r' if is_own else 'mod'}/{home.name}/modmail/{to_base36(talk)}"
    return entry(subject=notice.subject, text=notice.text, link=link)


def _deed(kind: str, thing: Thing) -> str:
    if not isinstance(thing, Comment):
        return "mentioned you in a post"
    if kind == models.MENTION:
        return "mentioned you in a comment"
    return f"replied to your {'comment' if thing.parent_id else 'post'}"


def _moderates(viewer: Viewer, community: Community) -> bool:
    return gate.refusal_to_moderate(viewer, community) is None
