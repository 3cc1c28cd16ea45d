"""Locks, pins, distinction, NSFW and spoiler marks, flair and the suggested sort."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from hubbub.core.errors import Forbidden, Invalid
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.communities import flair as flairs
from hubbub.features.communities.flair import Flair
from hubbub.features.communities.models import Community
from hubbub.features.membership.flair import Choice
from hubbub.features.moderation import pins
from hubbub.features.moderation.removal import item_to_change, log_action
from hubbub.features.things import changes
from hubbub.features.things.models import Post, Ref, Thing
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores

SuggestedSort = Literal["best", "top", "new", "old", "controversial", ""]

_OF_AUTHORS = frozenset({"nsfw", "spoiler", "flair"})
_OF_POSTS = _OF_AUTHORS | {"suggested_sort"}
# The log's word for setting each attribute, and for clearing it.
_LOGGED_AS = {
    "locked": ("lock", "unlock"),
    "distinguished": ("distinguish", "undistinguish"),
    "nsfw": ("mark_nsfw", "unmark_nsfw"),
    "spoiler": ("mark_spoiler", "unmark_spoiler"),
    "suggested_sort": ("suggest_sort", "suggest_sort"),
    "flair": ("set_flair", "set_flair"),
}


class Marks(Struct, frozen=True, forbid_unknown_fields=True):
    """What is left out stays as it is, and an empty string clears. A post's author may set the first three."""

    nsfw: bool | None = None
    spoiler: bool | None = None
    flair: Choice | None = None
    locked: bool | None = None
    pinned: bool | None = None
    distinguished: Literal["moderator", "admin", ""] | None = None
    suggested_sort: SuggestedSort | None = None


async def mark(stores: Stores, viewer: Viewer, ref: Ref, marks: Marks, slot: int | None = None) -> None:
    """A post that is pinned to a `slot` displaces the one there."""
    wanted = {name: value for name, value in asdict(marks).items() if value is not None}
    async with stores.db.transaction() as conn:
        thing, community = await item_to_change(conn, viewer, ref)
        as_author = thing.author_id == viewer.id and wanted.keys() <= _OF_AUTHORS
        gate.enforce(
            (gate.refusal_to_take_part if as_author else gate.refusal_to_moderate)(viewer, community)
        )
        if ref.comment_id and (misplaced := sorted(wanted.keys() & _OF_POSTS)):
            raise Invalid(misplaced[0], f"Only a post has {misplaced[0]}.")
        if marks.distinguished and thing.author_id != viewer.id:
            raise Forbidden("You can distinguish only what you wrote.", field="distinguished")
        if marks.distinguished == "admin":
            gate.enforce(gate.refusal_to_administer(viewer))
        if marks.flair is not None and isinstance(thing, Post):
            wanted["flair"] = await _flair_for(conn, viewer, thing, community, marks.flair)
        if wanted.pop("pinned", None) is not None:
            await pins.set_pinned(conn, viewer.id, thing, community, bool(marks.pinned), slot)
        attrs = {name: None if value == "" else value for name, value in wanted.items()}
        await set_attrs(conn, viewer.id if gate.moderates(viewer, community.id) else None, thing, attrs)
        await accounts.touch(conn, viewer.id)


async def set_attrs(
    conn: Connection, moderator_id: int | None, thing: Thing, attrs: dict[str, object]
) -> None:
    """Changes those that differ. What a moderator does is logged; what an author does is not."""
    changed = {name: value for name, value in attrs.items() if getattr(thing.attrs, name, value) != value}
    if not changed:
        return
    await changes.update_attrs(conn, [thing.ref], **changed)
    for name, value in changed.items() if moderator_id else ():
        detail = value.text if isinstance(value, Flair) else value if isinstance(value, str) else ""
        await log_action(conn, moderator_id, thing, _LOGGED_AS[name][not value], detail)


async def _flair_for(
    conn: Connection, viewer: Viewer, post: Post, community: Community, choice: Choice
) -> Flair | None:
    moderates, worn = gate.moderates(viewer, community.id), post.attrs.flair
    if not moderates and worn and await flairs.is_reserved(conn, community.id, "post", worn.template_id):
        raise Forbidden("A moderator gave this post its flair, and only a moderator can change it.")
    chosen = await flairs.resolve(
        conn,
        community.id,
        "post",
        choice.flair_id,
        choice.flair_text,
        as_moderator=moderates,
        css_class=choice.css_class,
    )
    return Flair(chosen.text, chosen.css_class, chosen.template_id) if chosen else None
