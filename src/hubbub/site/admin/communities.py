"""Closing communities, and appointing their moderators."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery

from hubbub.core.errors import Invalid, NotFound, Problem
from hubbub.features.access.queries import community_named
from hubbub.features.accounts.rules import bare_name
from hubbub.features.membership import queries, staff
from hubbub.features.siteadmin import configuration
from hubbub.features.siteadmin.paging import PAGE_SIZE
from hubbub.site.areas import Tab
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply


@get("/admin/communities")
async def community_list(
    request: SiteRequest, q: FromQuery[str] = "", after: FromQuery[str | None] = None
) -> Reply[Any]:
    viewer = await request.admin()
    found, after = await queries.directory(request.stores, viewer, words=q, limit=PAGE_SIZE, after=after)
    more = after and request.frame.link(after=after)
    return await request.render("admin/communities.html", viewer, communities=found, q=q, more=more)


@get("/admin/communities/{name:str}")
async def community(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    viewer = await request.admin()
    found = await community_named(request.stores, viewer, name)
    moderators = await queries.moderators(request.stores, found)
    return await request.render("admin/community.html", viewer, community=found, moderators=moderators)


@post("/admin/communities/{name:str}")
async def act_on_community(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    stores, viewer, form = request.stores, await request.admin(), await request.read_form()
    found = await community_named(stores, viewer, name)
    try:
        if (action := form.text("do")) in ("close", "reopen"):
            await configuration.set_closed(stores, viewer, name, action == "close", form.text("reason"))
        else:
            username = form.text("dismiss") or bare_name(form.text("username"))
            await staff.set_moderator(stores, viewer, name, username, not form.text("dismiss"))
    except Problem as problem:
        if isinstance(problem, NotFound):
            problem = Invalid("username", "No account has that name.")
        moderators = await queries.moderators(stores, found)
        return await request.refuse(
            form, problem, "admin/community.html", viewer, community=found, moderators=moderators
        )
    return request.redirect(f"/admin/communities/{found.name}", notice="Done.")


ROUTES = [community_list, community, act_on_community]
TABS = [Tab("admin", "Communities", "/admin/communities", 30)]
