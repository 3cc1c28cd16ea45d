"""Approving members and appointing moderators."""

from hubbub.core.errors import Forbidden
from hubbub.features.access import gate
from hubbub.features.access.queries import community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.models import Account
from hubbub.features.communities import roles
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.features.membership import join_requests
from hubbub.features.modlog import store as modlog
from hubbub.features.notices import store as notices
from hubbub.features.notices.models import Notice
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores


async def set_approved(stores: Stores, viewer: Viewer, name: str, username: str, approved: bool) -> None:
    community = await community_to_moderate(stores, viewer, name)
    async with stores.db.transaction() as conn:
        account = await accounts.by_name(conn, username)
        if approved:
            changed = await roles.grant(conn, able_to_log_in(account).id, community.id, "approved")
            if await join_requests.delete(conn, community.id, account.id):
                await communities.set_subscribed(conn, account.id, community.id, True)
            if changed:
                await tell(
                    conn,
                    community,
                    account,
                    "membership",
                    f"You are now an approved member of r/{community.name}",
                )
        else:
            changed = await roles.revoke(conn, account.id, community.id, "approved")
            if changed and community.type == "private":
                await communities.set_subscribed(conn, account.id, community.id, False)
        if changed:
            await record(
                conn, viewer, community, account, "approve_member" if approved else "unapprove_member"
            )


async def set_moderator(stores: Stores, viewer: Viewer, name: str, username: str, appointed: bool) -> None:
    community = await community_to_moderate(stores, viewer, name)
    async with stores.db.transaction() as conn:
        account = await accounts.by_name(conn, username)
        if appointed:
            changed = await roles.grant(conn, able_to_log_in(account).id, community.id, "moderator")
            if changed:
                await tell(
                    conn, community, account, "membership", f"You are now a moderator of r/{community.name}"
                )
        else:
            await require_seniority(conn, viewer, community, account)
            changed = await roles.revoke(conn, account.id, community.id, "moderator")
        if changed:
            await record(
                conn, viewer, community, account, "add_moderator" if appointed else "remove_moderator"
            )


async def require_seniority(conn: Connection, viewer: Viewer, community: Community, account: Account) -> None:
    """Moderators can act against themselves and those appointed after them. Admins outrank them all."""
    ranked = [holder.account_id for holder in await roles.holders(conn, community.id, "moderator")]
    if (
        account.id in ranked
        and not gate.is_admin(viewer)
        and viewer.id not in ranked[: ranked.index(account.id) + 1]
    ):
        raise Forbidden(f"{account.name} has been a moderator for longer than you.")


async def record(
    conn: Connection, viewer: Viewer, community: Community, account: Account, action: str, reason: str = ""
) -> None:
    await modlog.append(conn, [modlog.Action(community.id, viewer.id, action, reason, account_id=account.id)])


async def tell(
    conn: Connection, community: Community, account: Account, kind: str, subject: str, text: str = ""
) -> None:
    """The moderators speak as one, so the notice names none of them."""
    await notices.send(conn, [Notice(account.id, kind, subject, text, community_id=community.id)])


def able_to_log_in(account: Account) -> Account:
    if account.state == "imported":
        raise Forbidden(f"{account.name} is an imported author, and cannot log in.")
    return account
