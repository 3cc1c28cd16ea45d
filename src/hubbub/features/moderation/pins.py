"""Pinning posts to their community, and a comment to its post. The caller has authorised it."""

from hubbub.core.errors import Conflict, Invalid
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.features.moderation.removal import log_action
from hubbub.features.things import changes
from hubbub.features.things import store as things
from hubbub.features.things.models import Comment, Post, Ref, Thing
from hubbub.infra.postgres import Connection

MAX_PINNED_POSTS = 2


def can_pin(thing: Thing, community: Community) -> bool:
    fits = thing.parent_id is None if isinstance(thing, Comment) else not community.is_profile
    return fits and thing.state == "visible"


async def set_pinned(
    conn: Connection, actor_id: int, thing: Thing, community: Community, pinned: bool, slot: int | None = None
) -> None:
    """A comment displaces the one pinned before. A post displaces another only if it is given a `slot`."""
    if pinned and not can_pin(thing, community):
        raise Invalid("pinned", "Only a community's visible posts, and top-level comments, can be pinned.")
    if isinstance(thing, Comment):
        changed = await _pin_comment(conn, thing, pinned)
    else:
        changed = not community.is_profile and await _pin_post(conn, thing, pinned, slot)
    if changed:
        await log_action(conn, actor_id, thing, "pin" if pinned else "unpin")


async def _pin_comment(conn: Connection, comment: Comment, pinned: bool) -> bool:
    ref = Ref(comment.post_id)
    post = (await things.load(conn, [ref], with_text=False)).get(ref.id)
    if not isinstance(post, Post) or (post.attrs.pinned_comment == comment.id) == pinned:
        return False
    await changes.update_attrs(conn, [ref], pinned_comment=comment.id if pinned else None)
    return True


async def _pin_post(conn: Connection, post: Post, pinned: bool, slot: int | None) -> bool:
    before = (await communities.locked(conn, post.community_id)).attrs.pinned
    if (post.id in before) == pinned:
        return False
    found = await things.load(conn, [Ref(id_) for id_ in before if id_ != post.id], with_text=False)
    # A pinned post that has since gone must not keep its slot.
    kept = [id_ for id_ in before if id_ in found and found[id_].state == "visible"]
    if pinned and len(kept) < MAX_PINNED_POSTS:
        kept.insert(len(kept) if slot is None else slot - 1, post.id)
    elif pinned and slot is not None:
        kept[slot - 1] = post.id
    elif pinned:
        raise Conflict(f"{MAX_PINNED_POSTS} posts are pinned already. Unpin one first.", field="pinned")
    await communities.update_attrs(conn, post.community_id, pinned=kept)
    return True
