"""Deleting an account: the part that happens at once."""

from hubbub.core.errors import Conflict, Invalid
from hubbub.core.ids import MAX_ID
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import erasure, two_factor
from hubbub.features.accounts.actions import require_password
from hubbub.features.apps import registry
from hubbub.features.privacy import departures
from hubbub.features.siteadmin import roster
from hubbub.features.things import quotes
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores

ADMINS_CHECKED = 100


async def delete_account(
    stores: Stores, viewer: Viewer, password: str, code: str = "", *, with_content: bool
) -> None:
    """Suspended members, and those who await approval, can leave too."""
    await require_password(stores, viewer.id, password)
    async with stores.db.transaction() as conn:
        # Under lock, so that two admins cannot leave at once, each counting on the other.
        admins = await roster.newest(conn, "admins", before=MAX_ID, limit=ADMINS_CHECKED)
        locked = await roster.lock(conn, [viewer.id, *admins])
        if [each.id for each in locked if each.is_admin and each.state == "active"] == [viewer.id]:
            raise Conflict("You are this site's only admin. Make someone else an admin first.")
        has_second_factor = (await two_factor.status(conn, viewer.id)).enabled
        if has_second_factor and not await two_factor.spend_code(conn, viewer.id, code):
            raise Invalid(
                "code", two_factor.WRONG_CODE if code.strip() else "A two-factor code is needed too."
            )
        await close(conn, viewer.id, with_content=with_content)


async def close(conn: Connection, account_id: int, *, with_content: bool) -> None:
    """Ends its logins and takes its name off every page. The worker does the rest."""
    await erasure.close(conn, account_id)
    await registry.erase(conn, account_id)
    if with_content:
        await erasure.withdraw_content(conn, account_id)
        await quotes.withdraw_all_of(conn, account_id)
    await departures.begin(conn, account_id, with_content)
