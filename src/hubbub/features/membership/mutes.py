"""Stopping someone from writing to a community's moderators."""

from hubbub.core import text
from hubbub.core.errors import Forbidden
from hubbub.features.access.queries import community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.communities import roles
from hubbub.features.communities.models import Community
from hubbub.features.communities.rules import MAX_REASON
from hubbub.features.membership import bans, staff
from hubbub.infra.postgres import Sql
from hubbub.infra.stores import Stores


async def mute(
    stores: Stores, viewer: Viewer, name: str, username: str, reason: str = "", days: float | None = None
) -> None:
    """With no `days` it is permanent. Only the moderators see the reason."""
    community = await community_to_moderate(stores, viewer, name)
    reason = text.line("reason", reason, most=MAX_REASON)
    until, term = bans.term_of("mute", days)
    async with stores.db.transaction() as conn:
        account = await accounts.by_name(conn, username)
        held = await roles.held_by(conn, [(account.id, community.id)])
        if account.is_admin or (account.id, community.id, "moderator") in held:
            raise Forbidden("You cannot mute a moderator or an admin.")
        await roles.grant(conn, account.id, community.id, "muted", until=until, reason=reason)
        await staff.record(conn, viewer, community, account, "mute", f"{reason} ({term})".strip())


async def unmute(stores: Stores, viewer: Viewer, name: str, username: str) -> None:
    await bans.lift(stores, viewer, name, username, "muted", "unmute")


async def require_voice(sql: Sql, viewer: Viewer, community: Community) -> None:
    if (viewer.id, community.id, "muted") in await roles.held_by(sql, [(viewer.id, community.id)]):
        raise Forbidden(f"The moderators of r/{community.name} have muted you, so you cannot write to them.")
