"""Choosing the accounts of a spam wave, and starting or undoing a sweep of them."""

from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from hubbub.core import text
from hubbub.core.errors import Invalid
from hubbub.core.ids import MAX_ID, first_id_at, from_base36
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.admins import record
from hubbub.features.communities.rules import MAX_REASON
from hubbub.features.moderation import bot
from hubbub.features.siteadmin import members, paging, roster, sweep_store
from hubbub.features.siteadmin.authority import acting_as, require_admin
from hubbub.features.siteadmin.sweep_store import Sweep
from hubbub.features.sitewide import invites
from hubbub.features.trust import networks
from hubbub.infra import idempotency
from hubbub.infra.events import emit
from hubbub.infra.postgres import Sql
from hubbub.infra.stores import Stores

MAX_ACCOUNTS = 20_000
MAX_NAMED = 1000
PREVIEWED = 200


class Selection(Struct, frozen=True, forbid_unknown_fields=True):
    """Accounts that meet every condition given, less those in `spare`. A time with no offset is in UTC."""

    since: datetime | None = None
    until: datetime | None = None
    network_of: str = ""
    invite: str = ""
    usernames: tuple[str, ...] = ()
    spare: tuple[str, ...] = ()


class Preview(Struct, frozen=True):
    """Its `selection` ends at the time of the preview, so a sweep of it takes nobody who came later."""

    count: int
    newest: list[members.Member]
    selection: Selection


class NewSweep(Struct, frozen=True, forbid_unknown_fields=True):
    selection: Selection
    suspend: bool = False
    remove_content: bool = False
    void_votes: bool = False
    reason: str = ""


async def preview(stores: Stores, viewer: Viewer, selection: Selection) -> Preview:
    require_admin(viewer)
    now = datetime.now(UTC)
    selection = replace(selection, until=min(_zoned(selection.until or now), now))
    ids, _ = await _select(stores.db, selection)
    return Preview(len(ids), await members.described(stores.db, ids[:PREVIEWED]), selection)


async def start(stores: Stores, viewer: Viewer, new: NewSweep, key: str | None = None) -> Sweep:
    reason = text.line("reason", new.reason, most=MAX_REASON)
    if not (new.suspend or new.remove_content or new.void_votes):
        raise Invalid("suspend", "Choose at least one thing to do to these accounts.")
    claim, sweep_id = idempotency.claim_for(key, "sweep", new), await stores.ids.next()
    async with acting_as(stores, viewer) as conn:
        if earlier := await idempotency.earlier_result(conn, viewer.id, claim, sweep_id):
            return await sweep_store.by_id(conn, earlier)
        ids, described = await _select(conn, new.selection)
        if not ids:
            raise Invalid("selection", "No account meets these conditions.")
        sweep = Sweep(sweep_id, described, reason, new.suspend, new.remove_content, new.void_votes, len(ids))
        await sweep_store.insert(conn, sweep, ids)
        await emit(conn, sweep_store.DUE, [(sweep_id,)])
        await record(conn, viewer.id, "start_sweep", _summary(sweep))
        return sweep


async def undo(stores: Stores, viewer: Viewer, public_id: str) -> None:
    """Also stops a sweep that is still running."""
    async with acting_as(stores, viewer) as conn:
        sweep = await sweep_store.by_id(conn, from_base36(public_id) or 0, lock=True)
        if sweep.state in ("running", "done"):
            await sweep_store.set_state(conn, sweep.id, "undoing")
            await emit(conn, sweep_store.DUE, [(sweep.id,)])
            await record(conn, viewer.id, "undo_sweep", _summary(sweep))


async def read(stores: Stores, viewer: Viewer, public_id: str) -> Sweep:
    require_admin(viewer)
    return await sweep_store.by_id(stores.db, from_base36(public_id) or 0)


async def list_sweeps(stores: Stores, viewer: Viewer, after: str | None) -> tuple[list[Sweep], str | None]:
    require_admin(viewer)
    return paging.cut(await sweep_store.newest(stores.db, before=paging.before(after), limit=paging.FETCHED))


async def _select(sql: Sql, selection: Selection) -> tuple[list[int], str]:
    """The accounts, and the conditions in words."""
    words, first, last = [], 0, MAX_ID
    invite: int | None = None
    among: set[int] | None = None
    if selection.since:
        first = _id_at(selection.since)
        words.append(f"signed up since {_zoned(selection.since):%Y-%m-%d %H:%M %Z}")
    if selection.invite.strip():
        found = await invites.by_code(sql, selection.invite)
        invite = found.id
        words.append(f"invited by “{found.note}”" if found.note else "invited by one link")
    if selection.usernames:
        among = await _named(sql, "usernames", selection.usernames)
        words.append("chosen by name")
    if selection.network_of.strip():
        neighbours = await _on_network_of(sql, selection.network_of)
        among = neighbours if among is None else among & neighbours
        words.append("on one network")
    if not words:
        raise Invalid("since", "Give a starting time, a network, an invite or some names.")
    if selection.until:
        last = _id_at(selection.until)
        words.append(f"signed up before {_zoned(selection.until):%Y-%m-%d %H:%M %Z}")
    spared = await _named(sql, "spare", selection.spare) | set(await roster.ids_of(sql, [bot.NAME]))
    ids = await roster.sweepable(sql, (first, last), invite, among, MAX_ACCOUNTS + 1)
    if len(ids) > MAX_ACCOUNTS:
        raise Invalid("since", f"A sweep takes at most {MAX_ACCOUNTS:,} accounts. Choose a shorter time.")
    return [id_ for id_ in ids if id_ not in spared], ", ".join(words)


async def _named(sql: Sql, field: str, usernames: tuple[str, ...]) -> set[int]:
    """A misspelt name is refused, since it would spare nobody."""
    if len(usernames) > MAX_NAMED:
        raise Invalid(field, f"Name at most {MAX_NAMED:,} accounts.")
    found = await accounts.by_ids(sql, await roster.ids_of(sql, usernames))
    known = {account.name.lower() for account in found.values()}
    for name in usernames:
        if name.strip().lower() not in known:
            raise Invalid(field, f"No account is named {name[:30]}.")
    return set(found)


async def _on_network_of(sql: Sql, username: str) -> set[int]:
    known = await networks.networks_of(sql, await _named(sql, "network_of", (username,)))
    if not known:
        days = networks.KEPT_FOR.days
        raise Invalid("network_of", f"That account's network is not known. One is kept for {days} days.")
    return {
        id_
        for found in known.values()
        for network in found
        for id_ in await networks.accounts_on(sql, network)
    }


def _zoned(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _id_at(moment: datetime) -> int:
    return min(first_id_at(_zoned(moment).timestamp()), MAX_ID)


def _summary(sweep: Sweep) -> str:
    noun = "account" if sweep.total == 1 else "accounts"
    return f"{sweep.total:,} {noun} {sweep.selection}: {sweep.reason}".removesuffix(": ")
