"""Removing and approving posts and comments."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from hubbub.core import text
from hubbub.core.errors import Conflict, Invalid, NotFound, Problem
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.communities import store as communities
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

Verdict = Literal["remove", "approve"]


async def remove(stores: Stores, viewer: Viewer, ref: Ref, reason: str = "") -> None:
    """The author sees the reason, and not who gave it. Removing again with another reason replaces it."""
    for problem in (await _decide(stores, viewer, "remove", {ref: None}, reason)).values():
        raise problem


async def approve(
    stores: Stores, viewer: Viewer, ref: Ref, reason: str = "", revision: int | None = None
) -> None:
    """`revision` is the one that the moderator read.

    Without it, an edit that has not passed screening is not approved: it is screened like any other.
    """
    for problem in (await _decide(stores, viewer, "approve", {ref: revision}, reason)).values():
        raise problem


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
    action: Verdict,
    ids: Sequence[str],
    reason: str = "",
    revisions: Mapping[str, int] | None = None,
) -> dict[str, Problem]:
    """Each item succeeds or fails alone. Returns the failures, by id."""
    gate.enforce(gate.refusal_to_write(viewer))
    if not 1 <= len(ids) <= MAX_AT_ONCE:
        raise Invalid("ids", f"Choose 1 to {MAX_AT_ONCE} items.")
    refs = await things.locate_all(stores.db, ids)
    read = {ref: (revisions or {}).get(public_id) for public_id, ref in refs.items()}
    failures = await _decide(stores, viewer, action, read, reason)
    return {
        public_id: problem
        for public_id in ids
        if (problem := failures.get(refs[public_id]) if public_id in refs else NotFound("item"))
    }


async def _decide(
    stores: Stores, viewer: Viewer, action: Verdict, read: Mapping[Ref, int | None], reason: str
) -> dict[Ref, Problem]:
    """`read` has each item with the revision that the moderator read. Returns the refusals."""
    reason = text.line("reason", reason, most=MAX_REASON)
    refusals: dict[Ref, Problem] = {}
    allowed = []
    async with stores.db.transaction() as conn:
        found = await reviews.lock_all(conn, read)
        homes = await communities.by_ids(conn, {thing.community_id for thing in found.values()})
        for ref, revision in read.items():
            thing = found.get(ref.id)
            home = homes.get(thing.community_id) if thing else None
            if thing is None or home is None or not gate.can_open(viewer, thing, home):
                refusals[ref] = NotFound("item")
            elif refusal := gate.refusal_to_moderate(viewer, home):
                refusals[ref] = refusal
            elif action == "approve" and revision not in (None, thing.revision):
                refusals[ref] = Conflict(
                    "This was edited after you read it. Read it again.", field="revision"
                )
            else:
                allowed.append(thing)
        changed = await (
            _remove(conn, allowed, reason) if action == "remove" else _approve(conn, allowed, read)
        )
        if changed:
            await modlog.append(conn, [_entry(viewer.id, thing, action, reason) for thing in changed])
            await accounts.touch(conn, viewer.id)
            told = [(t.author_id, _key(t)) for t in changed if t.state == "removed" and t.author_id]
            await notices.withdraw(conn, told)
        if action == "remove" and reason:
            await notices.send(conn, _notices(viewer, changed, homes, reason))
    return refusals


async def _remove(conn: Connection, items: Sequence[Thing], reason: str) -> list[Thing]:
    """Returns those that changed, as they were."""
    await reviews.settle(conn, [(thing, 0) for thing in items])
    changed = [t for t in items if t.state != "removed" or reason not in ("", t.attrs.removal_reason)]
    states = {thing.state for thing in changed}
    await changes.set_state(
        conn, [t.ref for t in changed], "removed", only_from=states, removal_reason=reason
    )
    return changed


async def _approve(conn: Connection, items: Sequence[Thing], read: Mapping[Ref, int | None]) -> list[Thing]:
    known, approved = await reviews.of(conn, items), []
    for thing in items:
        revision = thing.screened if read[thing.ref] is None and thing.draft is not None else thing.revision
        if thing.state != "visible" or known[thing.id].reports or known[thing.id].approved != revision:
            approved.append((thing, revision))
    await changes.publish(
        conn, [(t.ref, revision, "visible") for t, revision in approved if t.draft is not None]
    )
    refs = [thing.ref for thing, _ in approved]
    await changes.set_state(conn, refs, "visible", only_from=("removed", "held"), removal_reason="")
    await reviews.settle(conn, approved)
    return [thing for thing, _ in approved]


def _notices(
    viewer: Viewer, removed: Sequence[Thing], homes: Mapping[int, Community], reason: str
) -> Iterator[Notice]:
    for thing in removed:
        if thing.author_id and thing.author_id != viewer.id:
            home, kind = homes[thing.community_id], "comment" if thing.ref.comment_id else "post"
            subject = f"Your {kind} in {home.path.strip('/')} was removed"
            yield Notice(
                thing.author_id, "removal", subject, reason, *thing.ref, None, home.id, key=_key(thing)
            )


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
    await modlog.append(conn, [_entry(actor_id, thing, action, reason)])


def _entry(actor_id: int | None, thing: Thing, action: str, reason: str) -> modlog.Action:
    return modlog.Action(thing.community_id, actor_id, action, reason, *thing.ref, thing.author_id)


def _key(thing: Thing) -> str:
    return f"removal:{thing.id}"
