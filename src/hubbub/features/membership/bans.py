"""Timed and permanent bans from a community."""

from datetime import UTC, datetime, timedelta

from hubbub.core import text
from hubbub.core.errors import Forbidden, Invalid
from hubbub.features.access.queries import community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.communities import roles
from hubbub.features.communities.models import Role
from hubbub.features.communities.rules import MAX_REASON
from hubbub.features.membership import join_requests, staff
from hubbub.infra.stores import Stores

MAX_DAYS = 3650


async def ban(
    stores: Stores,
    viewer: Viewer,
    name: str,
    username: str,
    reason: str = "",
    days: float | None = None,
    note: str = "",
) -> None:
    """With no `days` it is permanent. Banning again replaces the reason and the term.

    The account is told the `reason`. Only moderators see the `note`.
    """
    community = await community_to_moderate(stores, viewer, name)
    reason = text.line("reason", reason, most=MAX_REASON)
    note = text.line("note", note, most=MAX_REASON)
    until, term = term_of("ban", days)
    async with stores.db.transaction() as conn:
        account = await accounts.by_name(conn, username)
        if account.id == viewer.id or account.is_admin:
            raise Forbidden("You cannot ban yourself or an admin.")
        await staff.require_seniority(conn, viewer, community, account)
        held = await roles.held_by(conn, [(account.id, community.id)])
        await roles.grant(conn, account.id, community.id, "banned", until=until, reason=reason, note=note)
        await join_requests.delete(conn, community.id, account.id)
        await staff.record(
            conn, viewer, community, account, "ban", " ".join(filter(None, (reason, note, f"({term})")))
        )
        if community.type != "private" or any(role in ("moderator", "approved") for *_, role in held):
            await staff.tell(
                conn, community, account, "ban", f"You are banned from r/{community.name} {term}", reason
            )


async def unban(stores: Stores, viewer: Viewer, name: str, username: str) -> None:
    await lift(stores, viewer, name, username, "banned", "unban")


async def lift(stores: Stores, viewer: Viewer, name: str, username: str, role: Role, action: str) -> None:
    community = await community_to_moderate(stores, viewer, name)
    async with stores.db.transaction() as conn:
        account = await accounts.by_name(conn, username)
        if await roles.revoke(conn, account.id, community.id, role):
            await staff.record(conn, viewer, community, account, action)


def term_of(what: str, days: float | None) -> tuple[datetime | None, str]:
    """When a ban or a mute ends, and its length in words."""
    if days is None:
        return None, "permanently"
    if not 0 < days <= MAX_DAYS:
        raise Invalid(
            "days", f"A {what} lasts up to {MAX_DAYS:,} days. Leave the days out for a permanent one."
        )
    return datetime.now(UTC) + timedelta(days=days), f"for {days:g} day{'' if days == 1 else 's'}"
