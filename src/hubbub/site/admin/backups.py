"""The nightly backups, and the switch for read-only mode."""

from typing import Any

from litestar import get, post

from hubbub.core.errors import Invalid
from hubbub.features.backup import read_only, shelf
from hubbub.site.admin.alerts import BACKUPS_PATH, alerts
from hubbub.site.areas import Tab
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply
from hubbub.web.write_gate import SWITCH_PATH


@get(BACKUPS_PATH)
async def backups(request: SiteRequest) -> Reply[Any]:
    viewer, stores = await request.admin(), request.stores
    nightly = shelf.Shelf(stores.settings.data)
    return await request.render(
        "admin/backups.html",
        viewer,
        alerts=await alerts(request),
        scheduled=nightly.is_scheduled(),
        folder=str(nightly.folder),
        hour=shelf.HOUR,
        kept=shelf.KEPT,
        backups=[(b.file.name, b.taken_at, f"{b.size / 10**6:,.1f} MB") for b in nightly.newest_first()],
        read_only=await read_only.seconds_on(stores.db) is not None,
    )


@post(SWITCH_PATH)
async def switch(request: SiteRequest) -> Reply[Any]:
    viewer, mode = await request.admin(), (await request.read_form()).text("mode")
    if mode not in ("on", "off"):
        raise Invalid("mode", "The mode is on or off.")
    await read_only.switch(request.stores, mode == "on", viewer)
    delay = f" It takes hold within {read_only.SETTLE_SECONDS:.0f} seconds." if mode == "on" else ""
    return request.redirect(BACKUPS_PATH, notice=f"Read-only mode is {mode}.{delay}")


ROUTES = [backups, switch]
TABS = [Tab("admin", "Backups", BACKUPS_PATH, 80)]
