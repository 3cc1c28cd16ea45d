"""The admins' tab for imported authors, and the page on which one is claimed."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery

from hubbub.core.errors import Invalid, NotFound, Problem
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import safety
from hubbub.features.accounts import store as accounts
from hubbub.features.privacy import imported
from hubbub.site.account.recovery import dead_link
from hubbub.site.account.safety import UNSTORED
from hubbub.site.areas import Tab
from hubbub.site.forms import Form
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply

TAB = "/admin/imported"
TEMPLATE = "account/imported.html"
CLAIM = "/claim/{ticket:str}"


async def _about(request: SiteRequest, viewer: Viewer, name: str) -> dict[str, Any]:
    author = await imported.find_author(request.stores.db, viewer, name)
    karma = await accounts.karma_of(request.stores.db, author.id)
    return {"author": author, "karma": karma.total, "days": imported.CLAIM_LIFETIME.days}


@get(TAB)
async def look_up(request: SiteRequest, name: FromQuery[str] = "") -> Reply[Any]:
    viewer = await request.admin()
    try:
        context = await _about(request, viewer, name) if name.strip() else {}
    except Problem as problem:
        if isinstance(problem, NotFound):
            problem = Invalid("name", "No imported author has that name.")
        return await request.refuse(Form([("name", name)]), problem, TEMPLATE, viewer)
    return await request.render(TEMPLATE, viewer, **context)


@post(TAB)
async def act(request: SiteRequest) -> Reply[Any]:
    stores, viewer, form = request.stores, await request.admin(), await request.read_form()
    name = form.text("name")
    context = await _about(request, viewer, name)
    if form.text("do") == "link":
        link = request.frame.origin + await imported.issue_claim_path(stores, viewer, name)
        return await request.render(TEMPLATE, viewer, headers=UNSTORED, link=link, **context)
    try:
        if not form.checked("sure"):
            raise Invalid("sure", "Tick the box to confirm.")
        await imported.erase_author(stores, viewer, name, form.text("reason"))
    except Invalid as problem:
        return await request.refuse(form, problem, TEMPLATE, viewer, **context)
    return request.redirect(TAB, notice="The author is erased. Their items are being blanked.")


async def _claim_page(
    request: SiteRequest, ticket: str, refused: tuple[Form, Problem] | None = None
) -> Reply[Any]:
    try:
        author = await safety.account_of_link(request.stores.db, imported.CLAIM, ticket)
    except NotFound:
        return await dead_link(
            request, "If you have not used it, ask an admin for another.", "/login", "Log in"
        )
    viewer = await request.viewer()
    context: dict[str, Any] = {"name": author.name, "needs_name": imported.needs_new_name(author)}
    if refused:
        return await request.refuse(*refused, "account/claim.html", viewer, **context)
    return await request.render("account/claim.html", viewer, **context)


@get(CLAIM)
async def claim_form(request: SiteRequest, ticket: FromPath[str]) -> Reply[Any]:
    return await _claim_page(request, ticket)


@post(CLAIM)
async def claim(request: SiteRequest, ticket: FromPath[str]) -> Reply[Any]:
    form = await request.read_form()
    await request.limit("login")
    try:
        token = await imported.claim(
            request.stores, ticket, form.text("password"), form.text("username"), request.device
        )
    except Problem as problem:
        return await _claim_page(request, ticket, (form, problem))
    return request.logged_in(token, "/settings", notice="Welcome back. The name and its history are yours.")


ROUTES = [look_up, act, claim_form, claim]
TABS = [Tab("admin", "Imported people", TAB, order=27)]
