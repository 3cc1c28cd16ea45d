"""Removing and approving posts and comments."""

from collections.abc import Collection

from hubbub.core import text
from hubbub.core.errors import NotFound
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.communities.models import Community
from hubbub.features.modlog import store as modlog
from hubbub.features.things import changes
from hubbub.features.things import queries as things
from hubbub.features.things.models import Ref, State, Thing
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores

MAX_REASON = 500


async def remove(stores: Stores, viewer: Viewer, ref: Ref, reason: str = "") -> None:
    """The author sees the reason."""
    await _decide(stores, viewer, ref, "remove", reason, "removed", ("visible", "held"))


async def approve(stores: Stores, viewer: Viewer, ref: Ref, reason: str = "") -> None:
    await _decide(stores, viewer, ref, "approve", reason, "visible", ("removed", "held"))


async def item_to_moderate(conn: Connection, viewer: Viewer, ref: Ref) -> tuple[Thing, Community]:
    thing, community = await things.with_community(conn, ref)
    if not gate.can_open(viewer, thing, community):
        raise NotFound("item")
    gate.enforce(gate.refusal_to_moderate(viewer, community))
    return thing, community


async def record(conn: Connection, viewer: Viewer, thing: Thing, action: str, reason: str = "") -> None:
    """Logs an action on an item, and lets its moderator see the result at once."""
    entry = modlog.Action(thing.community_id, viewer.id, action, reason, *thing.ref, thing.author_id)
    await modlog.append(conn, [entry])
    await accounts.touch(conn, viewer.id)


async def _decide(
    stores: Stores,
    viewer: Viewer,
    ref: Ref,
    action: str,
    reason: str,
    state: State,
    only_from: Collection[State],
) -> None:
    reason = text.line("reason", reason, most=MAX_REASON)
    shown_reason = reason if state == "removed" else ""
    async with stores.db.transaction() as conn:
        thing, _ = await item_to_moderate(conn, viewer, ref)
        if await changes.set_state(conn, [ref], state, only_from=only_from, removal_reason=shown_reason):
            await record(conn, viewer, thing, action, reason)
