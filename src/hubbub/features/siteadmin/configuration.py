"""Changing the site's settings and pages, and closing communities."""

import time

from msgspec import Struct
from msgspec.structs import asdict

from hubbub.core import text
from hubbub.core.errors import Invalid
from hubbub.features.access.queries import community_named
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts.admins import record
from hubbub.features.communities import store as communities
from hubbub.features.communities.rules import MAX_REASON
from hubbub.features.siteadmin.authority import acting_as, require_admin
from hubbub.features.sitewide import pages
from hubbub.features.sitewide import store as sitewide
from hubbub.features.sitewide.models import Creators, Site
from hubbub.features.things.bodies import prepare_body
from hubbub.infra import cdn
from hubbub.infra.settings import MAX_SITE_NAME, Signup
from hubbub.infra.stores import Stores

MAX_LAUNCH_HOURS = 14 * 24


class SiteChanges(Struct, frozen=True, forbid_unknown_fields=True):
    """What is left out stays as it is. `launch_hours` counts from now, and 0 ends launch mode."""

    name: str | None = None
    signup: Signup | None = None
    community_creators: Creators | None = None
    signups_paused: bool | None = None
    hold_new_accounts: bool | None = None
    launch_hours: int | None = None


async def change_site(stores: Stores, viewer: Viewer, wanted: SiteChanges) -> Site:
    async with acting_as(stores, viewer) as conn:
        values = {field: value for field, value in asdict(wanted).items() if value is not None}
        if wanted.name is not None:
            values["name"] = text.line("name", wanted.name, most=MAX_SITE_NAME, required=True)
        was = asdict(await sitewide.load(stores, conn))
        changed = [f"{field}: {value}" for field, value in values.items() if value != was.get(field)]
        if (hours := values.pop("launch_hours", None)) is not None:
            if not 0 <= hours <= MAX_LAUNCH_HOURS:
                raise Invalid("launch_hours", f"Launch mode lasts 0 to {MAX_LAUNCH_HOURS} hours.")
            values["launch_until"] = time.time() + hours * 3600 if hours else 0
        await sitewide.update(conn, **values)
        if changed:
            await record(conn, viewer.id, "change_settings", ", ".join(changed).replace("_", " "))
        site = await sitewide.load(stores, conn)
    sitewide.forget_cached(stores)
    return site


async def edit_page(stores: Stores, viewer: Viewer, name: str, typed: str) -> None:
    require_admin(viewer)
    title = pages.title_of(name)
    body, body_html = await prepare_body(typed, of_comment=False)
    async with acting_as(stores, viewer) as conn:
        await pages.save(conn, name, body, body_html)
        await record(conn, viewer.id, "edit_page", title)


async def set_closed(stores: Stores, viewer: Viewer, name: str, closed: bool, reason: str = "") -> None:
    """Only admins can read a closed community. Nothing in it is deleted."""
    require_admin(viewer)
    reason = text.line("reason", reason, most=MAX_REASON)
    community = await community_named(stores, viewer, name)
    if community.attrs.closed != closed:
        async with acting_as(stores, viewer) as conn:
            await communities.update_attrs(conn, community.id, closed=closed)
            await cdn.withdraw_community(conn, community.id)
            action = "close_community" if closed else "reopen_community"
            await record(conn, viewer.id, action, f"r/{community.name}: {reason}".removesuffix(": "))
