"""Removing and approving posts and comments."""

from collections.abc import Mapping, Sequence
from typing import Literal

from hubbub.core import text
from hubbub.core.errors import Conflict, Invalid, NotFound, Problem, TryLater
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.communities.models import Community
from hubbub.features.communities.rules import MAX_REASON
from hubbub.features.moderation import reviews
from hubbub.features.modlog import store as modlog
from hubbub.features.notices import store as notices
from hubbub.features.notices.models import Notice
from hubbub.features.things import changes
from hubbub.features.things import queries as things
from hubbub.features.things.models import Ref, Thing
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores

MAX_AT_ONCE = 100


async def remove(stores: Stores, viewer: Viewer, ref: Ref, reason: str = "") -> None:
    """The author sees the reason, and not who gave it. Removing again with another reason replaces it."""
    reason = text.line("reason", reason, most=MAX_REASON)
    async with stores.db.transaction() as conn:
        thing, community = await item_to_moderate(conn, viewer, ref)
        await reviews.settle(conn, thing)
        if thing.state == "removed" and reason in ("", thing.attrs.removal_reason):
            return
        await changes.set_state(conn, [ref], "removed", only_from=[thing.state], removal_reason=reason)
        await record(conn, viewer, thing, "remove", reason)
        await _take_back_notice(conn, thing)
        if reason and thing.author_id and thing.author_id != viewer.id:
            subject = (
                f"Your {'comment' if ref.comment_id else 'post'} in {community.path.strip('/')} was removed"
            )
            notice = Notice(
                thing.author_id, "removal", subject, reason, *ref, None, community.id, key=_key(thing)
            )
            await notices.send(conn, [notice])


async def approve(
    stores: Stores, viewer: Viewer, ref: Ref, reason: str = "", revision: int | None = None
) -> None:
    """`revision` is the one that the moderator read.

    Without it, an edit that has not passed screening is not approved: it is screened like any other.
    """
    reason = text.line("reason", reason, most=MAX_REASON)
    async with stores.db.transaction() as conn:
        thing, _ = await item_to_moderate(conn, viewer, ref)
        if revision is None:
            revision = thing.revision if thing.draft is None else thing.screened
        elif revision != thing.revision:
            raise Conflict("This was edited after you read it. Read it again.", field="revision")
        review = (await reviews.of(conn, [thing]))[thing.id]
        if thing.state == "visible" and not review.reports and review.approved == revision:
            return
        if thing.draft is not None:
            await changes.publish(conn, [(ref, revision, "visible")])
        await changes.set_state(conn, [ref], "visible", only_from=("removed", "held"), removal_reason="")
        await reviews.settle(conn, thing, approved=revision)
        await record(conn, viewer, thing, "approve", reason)
        await _take_back_notice(conn, thing)


async def add_note(stores: Stores, viewer: Viewer, ref: Ref, note: str) -> None:
    """It goes into the log, which only moderators read."""
    note = text.line("mod_note", note, most=MAX_REASON, required=True)
    async with stores.db.transaction() as conn:
        thing, _ = await item_to_moderate(conn, viewer, ref)
        await log_action(conn, viewer.id, thing, "note", note)


async def ignore_reports(stores: Stores, viewer: Viewer, ref: Ref, ignores: bool) -> None:
    """Members' further reports of the item are dropped. Those that it has stay until it is approved or removed."""
    async with stores.db.transaction() as conn:
        thing, _ = await item_to_moderate(conn, viewer, ref)
        if (await reviews.of(conn, [thing]))[thing.id].ignores_reports != ignores:
            await reviews.set_ignores_reports(conn, thing, ignores)
            await record(conn, viewer, thing, "ignorereports" if ignores else "unignorereports")


async def decide_many(
    stores: Stores,
    viewer: Viewer,
    action: Literal["remove", "approve"],
    ids: Sequence[str],
    reason: str = "",
    revisions: Mapping[str, int] | None = None,
) -> dict[str, Problem]:
    """Each item succeeds or fails alone. Returns the failures, by id."""
    gate.enforce(gate.refusal_to_write(viewer))
    reason = text.line("reason", reason, most=MAX_REASON)
    if not 1 <= len(ids) <= MAX_AT_ONCE:
        raise Invalid("ids", f"Choose 1 to {MAX_AT_ONCE} items.")
    failures = {}
    for public_id in ids:
        try:
            ref = await things.locate(stores.db, public_id)
            if action == "remove":
                await remove(stores, viewer, ref, reason)
            else:
                await approve(stores, viewer, ref, reason, (revisions or {}).get(public_id))
        except TryLater:
            raise
        except Problem as problem:
            failures[public_id] = problem
    return failures


async def item_to_moderate(conn: Connection, viewer: Viewer, ref: Ref) -> tuple[Thing, Community]:
    thing, community = await item_to_change(conn, viewer, ref)
    gate.enforce(gate.refusal_to_moderate(viewer, community))
    return thing, community


async def item_to_change(conn: Connection, viewer: Viewer, ref: Ref) -> tuple[Thing, Community]:
    """Locks an item that the viewer may open."""
    _, community = await things.with_community(conn, ref)
    thing = await reviews.lock(conn, ref)
    if thing is None or not gate.can_open(viewer, thing, community):
        raise NotFound("item")
    return thing, community


async def record(conn: Connection, viewer: Viewer, thing: Thing, action: str, reason: str = "") -> None:
    """Logs an action on an item, and lets its moderator see the result at once."""
    await log_action(conn, viewer.id, thing, action, reason)
    await accounts.touch(conn, viewer.id)


async def log_action(
    conn: Connection, actor_id: int | None, thing: Thing, action: str, reason: str = ""
) -> None:
    entry = modlog.Action(thing.community_id, actor_id, action, reason, *thing.ref, thing.author_id)
    await modlog.append(conn, [entry])


async def _take_back_notice(conn: Connection, thing: Thing) -> None:
    if thing.state == "removed" and thing.author_id:
        await notices.withdraw(conn, [(thing.author_id, _key(thing))])


def _key(thing: Thing) -> str:
    return f"removal:{thing.id}"
