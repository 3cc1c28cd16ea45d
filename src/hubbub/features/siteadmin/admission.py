"""Who gets in: sign-up, invites and approval."""

from collections.abc import Collection
from datetime import timedelta
from functools import partial

from msgspec import Struct

from hubbub.core import text
from hubbub.core.errors import Invalid
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import actions, safety
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.admins import record
from hubbub.features.siteadmin import paging, roster
from hubbub.features.siteadmin.authority import acting_as, require_admin
from hubbub.features.sitewide import invites
from hubbub.features.sitewide.invites import Invite
from hubbub.features.trust import networks
from hubbub.infra import idempotency
from hubbub.infra.stores import Stores

MAX_NOTE = 100
MAX_INVITE_USES = 100_000
MAX_INVITE_DAYS = 365
MAX_DECIDED = 200


class NewAccount(Struct, frozen=True):
    """`application` is a note to the admins, on a site where they approve each account."""

    username: str
    password: str
    invite: str | None = None
    application: str | None = None


class NewInvite(Struct, frozen=True):
    note: str = ""
    max_uses: int = 25
    days: int = 7


async def sign_up(stores: Stores, new: NewAccount, network: int, client: str) -> str:
    """Returns the account's first token. Its network is kept, so that a flood can be told by it."""
    return await actions.sign_up(
        stores,
        new.username,
        new.password,
        invite=new.invite or "",
        application=new.application or "",
        client=client,
        on_created=partial(networks.remember, network=network),
    )


async def create_invite(stores: Stores, viewer: Viewer, new: NewInvite, key: str | None = None) -> Invite:
    note = text.line("note", new.note, most=MAX_NOTE)
    if not 1 <= new.max_uses <= MAX_INVITE_USES:
        raise Invalid("max_uses", f"An invite is for 1 to {MAX_INVITE_USES:,} people.")
    if not 1 <= new.days <= MAX_INVITE_DAYS:
        raise Invalid("days", f"An invite lasts 1 to {MAX_INVITE_DAYS} days.")
    claim, invite_id = idempotency.claim_for(key, "invite", new), await stores.ids.next()
    async with acting_as(stores, viewer) as conn:
        earlier = await idempotency.earlier_result(conn, viewer.id, claim, invite_id)
        if earlier is None:
            await invites.insert(conn, invite_id, note, new.max_uses, timedelta(days=new.days))
            await record(conn, viewer.id, "create_invite", note)
        return await invites.by_id(conn, earlier or invite_id)


async def revoke_invite(stores: Stores, viewer: Viewer, code: str) -> None:
    async with acting_as(stores, viewer) as conn:
        invite = await invites.by_code(conn, code)
        if not invite.revoked:
            await invites.revoke(conn, invite.id)
            await record(conn, viewer.id, "revoke_invite", invite.note)


async def list_invites(stores: Stores, viewer: Viewer, after: str | None) -> tuple[list[Invite], str | None]:
    require_admin(viewer)
    return paging.cut(await invites.newest(stores.db, before=paging.before(after), limit=paging.FETCHED))


async def decide(stores: Stores, viewer: Viewer, usernames: Collection[str], approved: bool) -> int:
    """Returns how many of them were still waiting. A declined account is deleted, and its name freed."""
    if not 1 <= len(usernames) <= MAX_DECIDED:
        raise Invalid("usernames", f"Choose 1 to {MAX_DECIDED} accounts.")
    async with acting_as(stores, viewer) as conn:
        standing = await roster.lock(conn, await roster.ids_of(conn, usernames))
        waiting = [account for account in standing if account.state == "pending"]
        ids = [account.id for account in waiting]
        if approved:
            await accounts.set_state(conn, ids, "active")
            for account_id in ids:
                await accounts.update_attrs(conn, account_id, application="")
            await record(conn, viewer.id, "approve_account", account_ids=ids)
        elif ids:
            await accounts.discard(conn, ids)
            for account_id in ids:
                await safety.forget(conn, account_id)
                await networks.forget(conn, account_id)
            await record(conn, viewer.id, "decline_accounts", ", ".join(account.name for account in waiting))
        return len(ids)
