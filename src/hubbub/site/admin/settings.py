"""The overview, the site's settings and pages, and the admin log."""

import time
from datetime import UTC, datetime
from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery

from hubbub.core.errors import Invalid, Problem
from hubbub.features.siteadmin import configuration, overview
from hubbub.features.sitewide import pages
from hubbub.features.sitewide import store as sitewide
from hubbub.infra import mail
from hubbub.site.admin.alerts import alerts
from hubbub.site.admin.parsing import site_changes
from hubbub.site.areas import Link, Tab
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply


async def current_site(request: SiteRequest) -> dict[str, Any]:
    """Past the cache, which another process may not have refreshed since the admin saved."""
    site = await sitewide.load(request.stores)
    launching = site.launch_until > time.time()
    return {"site": site, "launch_ends": launching and datetime.fromtimestamp(site.launch_until, UTC)}


@get("/admin")
async def front(request: SiteRequest) -> Reply[Any]:
    viewer, settings = await request.admin(), request.stores.settings
    return await request.render(
        "admin/overview.html",
        viewer,
        counts=await overview.overview(request.stores, viewer),
        alerts=await alerts(request),
        most=overview.MOST_COUNTED,
        can_mail=mail.can_send(settings),
        has_mail_server=bool(settings.smtp_url),
        **await current_site(request),
    )


@get("/admin/settings")
async def settings_form(request: SiteRequest) -> Reply[Any]:
    return await request.render("admin/settings.html", await request.admin(), **await current_site(request))


@post("/admin/settings")
async def save_settings(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.admin(), await request.read_form()
    try:
        await configuration.change_site(request.stores, viewer, site_changes(form))
    except Problem as problem:
        return await request.refuse(
            form, problem, "admin/settings.html", viewer, **await current_site(request)
        )
    return request.redirect(request.next(form, "/admin/settings"), notice="Saved.")


async def _page_context(request: SiteRequest, name: str) -> dict[str, Any]:
    tabs = [Link(title, f"/admin/pages/{each}", each == name) for each, title in pages.TITLES.items()]
    return {"tabs": tabs, **(await pages.load(request.stores.db, name))._asdict()}


@get(["/admin/pages", "/admin/pages/{name:str}"])
async def page_form(request: SiteRequest, name: FromQuery[str] = "terms") -> Reply[Any]:
    return await request.render(
        "admin/page.html", await request.admin(), **await _page_context(request, name)
    )


@post("/admin/pages/{name:str}")
async def save_page(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    viewer, form = await request.admin(), await request.read_form()
    try:
        await configuration.edit_page(request.stores, viewer, name, form.text("body"))
    except Invalid as problem:
        return await request.refuse(
            form, problem, "admin/page.html", viewer, **await _page_context(request, name)
        )
    return request.redirect(f"/admin/pages/{name}", notice="Saved.")


@get("/admin/log")
async def log(request: SiteRequest, after: FromQuery[str | None] = None) -> Reply[Any]:
    viewer = await request.admin()
    lines, after = await overview.read_log(request.stores, viewer, after)
    return await request.render(
        "admin/log.html", viewer, lines=lines, more=after and request.frame.link(after=after)
    )


ROUTES = [front, settings_form, save_settings, page_form, save_page, log]
TABS = [
    Tab("admin", "Overview", "/admin/", 0),
    Tab("admin", "Settings", "/admin/settings", 10),
    Tab("admin", "Pages", "/admin/pages", 15),
    Tab("admin", "Log", "/admin/log", 90),
]
