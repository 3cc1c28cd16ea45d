"""The one visibility gate, and every permission on content. Pure, so it also decides which buttons show.

Lists hold candidates, never permissions: whatever reaches a user has passed through here.
"""

import time
from typing import Protocol

from hubbub.core.errors import Forbidden, NotFound, Problem, Unauthorized
from hubbub.features.access.viewer import Viewer


class Item(Protocol):
    """A post or a comment."""

    @property
    def author_id(self) -> int | None: ...
    @property
    def state(self) -> str: ...
    @property
    def listed(self) -> bool: ...


class Home(Protocol):
    """A community or a profile."""

    @property
    def id(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def type(self) -> str: ...
    @property
    def closed(self) -> bool: ...


def is_banned(viewer: Viewer, community_id: int) -> bool:
    return community_id in viewer.bans and viewer.bans[community_id] > time.time() and not viewer.is_admin


def is_admin(viewer: Viewer) -> bool:
    return viewer.is_admin and viewer.state == "active"


def moderates(viewer: Viewer, community_id: int) -> bool:
    return (
        (viewer.is_admin or community_id in viewer.moderates)
        and viewer.state == "active"
        and not is_banned(viewer, community_id)
    )


def is_approved(viewer: Viewer, community_id: int) -> bool:
    """Everyone is approved on their own profile."""
    return (
        community_id == viewer.id
        or (community_id in viewer.approved and not is_banned(viewer, community_id))
        or moderates(viewer, community_id)
    )


def can_read(viewer: Viewer, community: Home) -> bool:
    if community.closed:
        return is_admin(viewer)
    return community.type in ("public", "restricted") or is_approved(viewer, community.id)


def can_open(viewer: Viewer, item: Item, community: Home) -> bool:
    """Whether the viewer may read an item that they ask for by its id."""
    if not can_read(viewer, community):
        return False
    if item.state == "visible":
        return True
    return item.state in ("held", "removed") and can_see_withheld(viewer, item, community)


def can_see_withheld(viewer: Viewer, item: Item, community: Home) -> bool:
    """Held and removed text, and edits that await screening, are for the author and the moderators."""
    return item.author_id == viewer.id or moderates(viewer, community.id)


def can_list(viewer: Viewer, item: Item, community: Home, *, with_withheld: bool = False) -> bool:
    """Whether an item may come up in a list. Until it is screened, only its author's lists hold it.

    Threads and profiles are `with_withheld`: there, held and removed items show to whoever may open them.
    """
    if item.state == "visible":
        return (item.listed or item.author_id == viewer.id) and can_read(viewer, community)
    return with_withheld and can_open(viewer, item, community)


# Each `refusal_*` gives the reason why the viewer may not act, or None.


def refusal_to_write(viewer: Viewer) -> Problem | None:
    if not viewer.id:
        return Unauthorized("Log in first.")
    if viewer.state == "pending":
        return Forbidden("Your account is waiting for an admin's approval.")
    if viewer.state != "active":
        return Forbidden(f"Your account is {viewer.state}.")
    return None


def refusal_to_take_part(viewer: Viewer, community: Home) -> Problem | None:
    if refusal := refusal_to_write(viewer):
        return refusal
    if not can_read(viewer, community):
        return NotFound("community")
    if is_banned(viewer, community.id):
        return Forbidden(f"You are banned from {community.name}.")
    return None


def refusal_to_post(viewer: Viewer, community: Home) -> Problem | None:
    if refusal := refusal_to_take_part(viewer, community):
        return refusal
    if community.type != "public" and not is_approved(viewer, community.id):
        return Forbidden(f"Only approved members can post in {community.name}.")
    return None


def refusal_to_vote(viewer: Viewer, item: Item, community: Home) -> Problem | None:
    if not can_open(viewer, item, community):
        return NotFound("item")
    return refusal_to_take_part(viewer, community)


def refusal_to_reply(viewer: Viewer, item: Item, community: Home, *, locked: bool) -> Problem | None:
    if refusal := refusal_to_vote(viewer, item, community):
        return refusal
    if locked and not moderates(viewer, community.id):
        return Forbidden("This discussion is locked.")
    return None


def refusal_to_edit(viewer: Viewer, item: Item, community: Home) -> Problem | None:
    if refusal := refusal_to_vote(viewer, item, community):
        return refusal
    return None if item.author_id == viewer.id else Forbidden("Only its author can edit an item.")


def refusal_to_delete(viewer: Viewer, item: Item, community: Home) -> Problem | None:
    """Neither a ban nor a loss of access takes away the right to withdraw one's own words."""
    if item.author_id == viewer.id and item.state != "deleted":
        return None
    if not can_open(viewer, item, community):
        return NotFound("item")
    return Forbidden("Only its author can delete an item.")


def refusal_to_moderate(viewer: Viewer, community: Home) -> Problem | None:
    if refusal := refusal_to_take_part(viewer, community):
        return refusal
    if not moderates(viewer, community.id):
        return Forbidden(f"Only moderators of {community.name} can do that.")
    return None


def refusal_to_administer(viewer: Viewer) -> Problem | None:
    return refusal_to_write(viewer) or (None if is_admin(viewer) else Forbidden("Only admins can do that."))


def enforce(refusal: Problem | None) -> None:
    if refusal is not None:
        raise refusal
