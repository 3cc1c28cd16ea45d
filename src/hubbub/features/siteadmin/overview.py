"""What needs an admin's attention, and what admins have done."""

import time
from datetime import datetime

from msgspec import Struct

from hubbub.core.ids import first_id_at
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.admins import SITE_LOG
from hubbub.features.modlog import store as modlog
from hubbub.features.siteadmin import paging
from hubbub.features.siteadmin.authority import require_admin
from hubbub.infra.stores import Stores

# Counting stops here, so that the page costs the same on any site.
MOST_COUNTED = 1000


class Overview(Struct, frozen=True):
    """Each count stops at 1,000."""

    signups_today: int
    pending_accounts: int
    open_takedowns: int
    dead_letters: int
    failing_jobs: list[str]


class AdminLogLine(Struct, frozen=True):
    """`admin` is null for the command line."""

    created_at: datetime
    admin: str | None
    action: str
    user: str | None
    reason: str


async def overview(stores: Stores, viewer: Viewer) -> Overview:
    require_admin(viewer)
    counted = (
        "accounts WHERE state IN ('active', 'pending', 'suspended') AND id > $2",
        "accounts WHERE state = 'pending'",
        "takedown_requests WHERE state = 'open'",
        "dead_letters",
    )
    counts = ", ".join(
        f"(SELECT count(*) FROM (SELECT 1 FROM {rows} LIMIT $1) AS some_rows)" for rows in counted
    )
    (row,) = await stores.db.fetch(
        f"SELECT {counts}, ARRAY(SELECT name FROM jobs WHERE error IS NOT NULL ORDER BY name)",
        MOST_COUNTED,
        first_id_at(time.time() - 86_400),
    )
    return Overview(*row)


async def read_log(
    stores: Stores, viewer: Viewer, after: str | None
) -> tuple[list[AdminLogLine], str | None]:
    require_admin(viewer)
    found = await modlog.newest(stores.db, SITE_LOG, before=paging.before(after), limit=paging.FETCHED)
    entries, following = paging.cut(found)
    people = await accounts.by_ids(
        stores.db, {id_ for e in entries for id_ in (e.what.moderator_id, e.what.account_id) if id_}
    )

    def name(account_id: int | None) -> str | None:
        return None if not account_id else people[account_id].name if account_id in people else "[deleted]"

    return [
        AdminLogLine(
            e.created_at, name(e.what.moderator_id), e.what.action, name(e.what.account_id), e.what.reason
        )
        for e in entries
    ], following
