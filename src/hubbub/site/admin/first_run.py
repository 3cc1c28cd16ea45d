"""From the link that `serve` prints to a named site with an admin and a community."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath

from hubbub.core.errors import NotFound, Problem
from hubbub.features.access.viewer import VISITOR
from hubbub.features.accounts import admins
from hubbub.features.membership.actions import NewCommunity, create_community
from hubbub.features.siteadmin import configuration
from hubbub.site.account.recovery import dead_link
from hubbub.site.admin.parsing import site_changes
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply

_TEMPLATE = "admin/first_run.html"


async def _dead(request: SiteRequest) -> Reply[Any]:
    advice = "While the site has no admin, each start of the server prints a new one."
    return await dead_link(request, advice, "/admin/", "Go to site admin")


@get("/setup/{ticket:str}")
async def admin_form(request: SiteRequest, ticket: FromPath[str]) -> Reply[Any]:
    try:
        await admins.check_setup_ticket(request.stores.db, ticket)
    except NotFound:
        return await _dead(request)
    return await request.render(_TEMPLATE, VISITOR, step=1)


@post("/setup/{ticket:str}")
async def create_admin(request: SiteRequest, ticket: FromPath[str]) -> Reply[Any]:
    form = await request.read_form()
    try:
        await request.limit("signup")
        token = await admins.create_first_admin(
            request.stores, ticket, form.text("username"), form.text("password"), request.device
        )
    except NotFound:
        return await _dead(request)
    except Problem as problem:
        return await request.refuse(form, problem, _TEMPLATE, VISITOR, step=1)
    return request.logged_in(token, "/admin/welcome")


@get("/admin/welcome")
async def site_form(request: SiteRequest) -> Reply[Any]:
    return await request.render(_TEMPLATE, await request.admin(), step=2)


@post("/admin/welcome")
async def name_site(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.admin(), await request.read_form()
    try:
        await configuration.change_site(request.stores, viewer, site_changes(form))
    except Problem as problem:
        return await request.refuse(form, problem, _TEMPLATE, viewer, step=2)
    return request.redirect("/admin/welcome/community")


@get("/admin/welcome/community")
async def community_form(request: SiteRequest) -> Reply[Any]:
    return await request.render(_TEMPLATE, await request.admin(), step=3)


@post("/admin/welcome/community")
async def first_community(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.admin(), await request.read_form()
    new = NewCommunity(form.text("name"), form.text("title"), form.text("description"))
    try:
        community = await create_community(request.stores, viewer, new, form.key)
    except Problem as problem:
        return await request.refuse(form, problem, _TEMPLATE, viewer, step=3)
    return request.redirect(community.path)


ROUTES = [admin_form, create_admin, site_form, name_site, community_form, first_community]
