"""Submitting a comment."""

from msgspec import Struct

from hubbub.core.errors import Invalid, NotFound
from hubbub.core.ids import parse_id
from hubbub.features.access import gate, limits
from hubbub.features.access.viewer import Viewer
from hubbub.features.communities import store as communities
from hubbub.features.submit.publishing import admit_item, send_to_screening
from hubbub.features.things import store as things
from hubbub.features.things.bodies import prepare_body
from hubbub.features.things.models import Post, Ref, Thing
from hubbub.infra import idempotency
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores


class NewComment(Struct, frozen=True):
    body: str
    parent_id: str | None = None


async def submit_comment(
    stores: Stores, viewer: Viewer, post_id: int, new: NewComment, key: str | None = None
) -> Ref:
    """`key` is an idempotency key."""
    gate.enforce(gate.refusal_to_write(viewer))
    body, body_html = await prepare_body(new.body, of_comment=True)
    parent_ref = _parent_ref(post_id, new.parent_id)
    await limits.spend_for_member(stores, viewer, "comment")
    claim = idempotency.claim_for(key, "comment", parent_ref, body)
    await admit_item(stores)
    ref = Ref(post_id, await stores.ids.next())
    async with stores.db.transaction() as conn:
        if earlier := await idempotency.earlier_result(conn, viewer.id, claim, ref.id):
            return Ref(post_id, earlier)
        parent = await _parent_to_answer(conn, viewer, parent_ref)
        await things.insert_comment(
            conn, ref, parent=parent, author_id=viewer.id, body=body, body_html=body_html, attrs={}
        )
        await send_to_screening(conn, viewer.id, ref)
    return ref


def _parent_ref(post_id: int, parent_id: str | None) -> Ref:
    if not parent_id or parse_id("p", parent_id) == post_id:
        return Ref(post_id)
    comment_id = parse_id("c", parent_id)
    if comment_id is None or comment_id == post_id:
        raise _no_such_parent()
    return Ref(post_id, comment_id)


async def _parent_to_answer(conn: Connection, viewer: Viewer, ref: Ref) -> Thing:
    found = await things.load(conn, {Ref(ref.post_id), ref}, with_text=False)
    post = found.get(ref.post_id)
    community = (await communities.by_ids(conn, [post.community_id])).get(post.community_id) if post else None
    if not isinstance(post, Post) or community is None or not gate.can_open(viewer, post, community):
        raise NotFound("post")
    if post.attrs.imported and ref.comment_id:
        await things.lock_threads(conn, [post.id], to_move=False)
        found = await things.load(conn, [ref], with_text=False)
    parent = found.get(ref.id)
    if parent is None or not gate.can_open(viewer, parent, community):
        raise _no_such_parent()
    locked = post.attrs.locked or parent.attrs.locked
    gate.enforce(gate.refusal_to_reply(viewer, parent, community, locked=locked))
    return parent


def _no_such_parent() -> Invalid:
    return Invalid("parent_id", "This post has no such comment. It may have been deleted or removed.")
