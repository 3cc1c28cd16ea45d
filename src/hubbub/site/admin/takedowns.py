"""Takedown requests, and purging an item."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery

from hubbub.core.errors import Invalid
from hubbub.features.access.viewer import Viewer
from hubbub.features.siteadmin import takedowns
from hubbub.site.areas import Link, Tab
from hubbub.site.forms import Form
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply


async def _context(
    request: SiteRequest, viewer: Viewer, closed: bool = False, after: str | None = None
) -> dict[str, Any]:
    found, after = await takedowns.list_requests(request.stores, viewer, still_open=not closed, after=after)
    tabs = [Link("Open", "/admin/takedowns", not closed), Link("Closed", "/admin/takedowns?closed=1", closed)]
    return {"requests": found, "tabs": tabs, "more": after and request.frame.link(after=after)}


@get("/admin/takedowns")
async def request_list(
    request: SiteRequest, closed: FromQuery[bool] = False, after: FromQuery[str | None] = None
) -> Reply[Any]:
    viewer = await request.admin()
    return await request.render(
        "admin/takedowns.html", viewer, **await _context(request, viewer, closed, after)
    )


@post("/admin/takedowns/{id:str}/close")
async def close(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    await takedowns.close_request(request.stores, await request.admin(), id)
    return request.redirect("/admin/takedowns", notice="The request is closed.")


@get("/admin/takedowns/purge")
async def purge_form(request: SiteRequest, link: FromQuery[str] = "") -> Reply[Any]:
    viewer = await request.admin()
    try:
        thing = await takedowns.item_to_purge(request.stores, viewer, link)
    except Invalid as problem:
        context = await _context(request, viewer)
        return await request.refuse(
            Form([("link", link)]), problem, "admin/takedowns.html", viewer, **context
        )
    return await request.render("admin/purge.html", viewer, thing=thing, link=thing.ref.public_id)


@post("/admin/takedowns/purge")
async def purge(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.admin(), await request.read_form()
    thing = await takedowns.item_to_purge(request.stores, viewer, form.text("link"))
    try:
        if not form.checked("sure"):
            raise Invalid("sure", "Tick the box to confirm.")
        await takedowns.purge(request.stores, viewer, thing.ref, form.text("reason"))
    except Invalid as problem:
        return await request.refuse(
            form, problem, "admin/purge.html", viewer, thing=thing, link=thing.ref.public_id
        )
    return request.redirect("/admin/takedowns", notice="Purged.")


ROUTES = [request_list, close, purge_form, purge]
TABS = [Tab("admin", "Takedowns", "/admin/takedowns", 50)]
