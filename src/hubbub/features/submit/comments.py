"""Submitting a comment."""

from typing import NamedTuple

from msgspec import Struct

from hubbub.core.errors import Invalid, NotFound
from hubbub.core.ids import parse_id
from hubbub.features.access import gate, limits
from hubbub.features.access.overlay import Overlays
from hubbub.features.access.viewer import Viewer
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.features.submit.publishing import publish
from hubbub.features.things import store as things
from hubbub.features.things.bodies import prepare_body
from hubbub.features.things.models import Post, Ref, Thing
from hubbub.features.things.submissions import CommentSubmission
from hubbub.infra import idempotency
from hubbub.infra.batching import Batcher
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores


class NewComment(Struct, frozen=True):
    body: str
    parent_id: str | None = None


class _Place(NamedTuple):
    """Where a comment is to go, as the database has it now."""

    post: Post | None = None
    parent: Thing | None = None
    community: Community | None = None


async def submit_comment(
    stores: Stores, viewer: Viewer, post_id: int, new: NewComment, key: str | None = None
) -> Ref:
    """`key` is an idempotency key."""
    gate.enforce(gate.refusal_to_write(viewer))
    body, body_html = await prepare_body(new.body, of_comment=True)
    parent_ref = _parent_ref(post_id, new.parent_id)
    await limits.spend_for_member(stores, viewer, "comment")
    claim = idempotency.claim_for(key, "comment", parent_ref, body)
    place = await stores.part(_place_batcher)(parent_ref)
    # An import may be moving the comments of its post, and a reply takes its depth from its parent.
    may_move = bool(parent_ref.comment_id and place.post and place.post.attrs.imported)

    async def prepare(comment_id: int, conn: Connection | None) -> CommentSubmission:
        now = place
        if conn and may_move:
            await things.lock_threads(conn, [post_id], to_move=False)
            (now,) = await _places(conn, [parent_ref])
        return CommentSubmission.under(_parent_to_answer(viewer, now), comment_id, viewer.id, body, body_html)

    return Ref(post_id, await publish(stores, viewer.id, claim, prepare, alone=may_move))


def _parent_ref(post_id: int, parent_id: str | None) -> Ref:
    if not parent_id or parse_id("p", parent_id) == post_id:
        return Ref(post_id)
    comment_id = parse_id("c", parent_id)
    if comment_id is None or comment_id == post_id:
        raise _no_such_parent()
    return Ref(post_id, comment_id)


def _place_batcher(stores: Stores) -> Batcher[Ref, _Place]:
    async def read(parents: list[Ref]) -> list[_Place]:
        async with stores.db.connection() as conn:
            return await _places(conn, parents)

    return Batcher(read, among=stores.part(Overlays).login)


async def _places(conn: Connection, parents: list[Ref]) -> list[_Place]:
    found = await things.load(conn, {*parents, *(Ref(ref.post_id) for ref in parents)}, with_text=False)
    homes = await communities.by_ids(conn, {thing.community_id for thing in found.values()})
    places = []
    for ref in parents:
        post, parent = found.get(ref.post_id), found.get(ref.id)
        # Another request of this batch may have loaded the id as what it really is, or in its real thread.
        parent = parent if parent and parent.ref == ref else None
        places.append(
            _Place(post, parent, homes.get(post.community_id)) if isinstance(post, Post) else _Place()
        )
    return places


def _parent_to_answer(viewer: Viewer, place: _Place) -> Thing:
    post, parent, community = place
    if post is None or community is None or not gate.can_open(viewer, post, community):
        raise NotFound("post")
    if parent is None or not gate.can_open(viewer, parent, community):
        raise _no_such_parent()
    locked = post.attrs.locked or parent.attrs.locked
    gate.enforce(gate.refusal_to_reply(viewer, parent, community, locked=locked))
    return parent


def _no_such_parent() -> Invalid:
    return Invalid("parent_id", "This post has no such comment. It may have been deleted or removed.")
