"""Finding members, and acting on one."""

from datetime import datetime

from msgspec import Struct

from hubbub.core import text
from hubbub.core.errors import Forbidden
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import safety, tokens, two_factor
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.admins import check_promotable, record
from hubbub.features.accounts.models import AccountState
from hubbub.features.accounts.rules import bare_name
from hubbub.features.communities.rules import MAX_REASON
from hubbub.features.media import store as media
from hubbub.features.moderation import bot
from hubbub.features.siteadmin import paging, roster, sweep_store
from hubbub.features.siteadmin.authority import acting_as, require_admin
from hubbub.infra.postgres import Connection, Sql
from hubbub.infra.stores import Stores


class Member(Struct, frozen=True):
    username: str
    state: AccountState
    is_admin: bool
    created_at: datetime
    invited: bool
    application: str


async def described(sql: Sql, ids: list[int]) -> list[Member]:
    found = await accounts.by_ids(sql, ids)
    return [
        Member(a.name, a.state, a.is_admin, a.created_at, a.attrs.invite is not None, a.attrs.application)
        for a in (found[id_] for id_ in ids if id_ in found)
        if not bot.is_bot(a)
    ]


async def list_members(
    stores: Stores, viewer: Viewer, group: roster.Group, search: str, after: str | None
) -> tuple[list[Member], str | None]:
    """A search is for the start of a name, in every group."""
    require_admin(viewer)
    if search := bare_name(search):
        return await described(stores.db, await roster.named_like(stores.db, search, paging.PAGE_SIZE)), None
    ids = await roster.newest(stores.db, group, before=paging.before(after), limit=paging.FETCHED)
    return await described(stores.db, ids[: paging.PAGE_SIZE]), paging.cursor_after(ids)


async def set_admin(stores: Stores, viewer: Viewer, username: str, is_admin: bool) -> None:
    async with acting_as(stores, viewer) as conn:
        account = await _lock(conn, viewer, username)
        if account.id == viewer.id and not is_admin:
            raise Forbidden("Ask another admin to demote you, so that the site always has one.")
        if is_admin:
            check_promotable(account.name, account.state)
        if account.is_admin != is_admin:
            await accounts.set_admin(conn, account.id, is_admin)
            await tokens.revoke_issued_tickets(conn, account.id)
            await record(conn, viewer.id, "promote" if is_admin else "demote", account_ids=[account.id])


async def set_suspended(
    stores: Stores, viewer: Viewer, username: str, suspended: bool, reason: str = ""
) -> None:
    reason = text.line("reason", reason, most=MAX_REASON)
    async with acting_as(stores, viewer) as conn:
        account = await _lock(conn, viewer, username)
        if account.is_admin:
            raise Forbidden(f"{account.name} is an admin. Demote them first.")
        await sweep_store.disown_suspension(conn, account.id)
        if suspended != (account.state == "suspended"):
            await accounts.set_state(conn, [account.id], "suspended" if suspended else "active")
        elif not suspended:
            return
        await record(
            conn, viewer.id, "suspend" if suspended else "reinstate", reason, account_ids=[account.id]
        )


async def issue_reset_path(stores: Stores, viewer: Viewer, username: str) -> str:
    async with acting_as(stores, viewer) as conn:
        account = await _lock_another(conn, viewer, username)
        await record(conn, viewer.id, "issue_reset_link", account_ids=[account.id])
        return await safety.issue_reset_path(conn, account.id, viewer.id)


async def end_two_factor(stores: Stores, viewer: Viewer, username: str) -> None:
    async with acting_as(stores, viewer) as conn:
        account = await _lock_another(conn, viewer, username)
        if await two_factor.remove(conn, account.id):
            await record(conn, viewer.id, "end_two_factor", account_ids=[account.id])


async def remove_avatar(stores: Stores, viewer: Viewer, username: str) -> None:
    async with acting_as(stores, viewer) as conn:
        account = await _lock(conn, viewer, username)
        await accounts.update_attrs(conn, account.id, avatar=None)
        if await media.discard_used_by(conn, [account.id]):
            await record(conn, viewer.id, "remove_avatar", account_ids=[account.id])


async def _lock(conn: Connection, viewer: Viewer, username: str) -> roster.Standing:
    """Locks the admin's row too, so that two admins cannot demote each other at once."""
    account = await accounts.by_name(conn, username)
    if bot.is_bot(account):
        raise Forbidden(f"{account.name} acts for communities' rules, and is not a member.")
    account_id = account.id
    locked = {row.id: row for row in await roster.lock(conn, [account_id, viewer.id])}
    if not locked[viewer.id].is_admin:
        raise Forbidden("You are no longer an admin.")
    if locked[account_id].state == "imported":
        raise Forbidden(f"{locked[account_id].name} is an imported author, and cannot log in.")
    return locked[account_id]


async def _lock_another(conn: Connection, viewer: Viewer, username: str) -> roster.Standing:
    account = await _lock(conn, viewer, username)
    if account.id == viewer.id:
        raise Forbidden("Change your own account in your settings, which ask for your password.")
    return account
