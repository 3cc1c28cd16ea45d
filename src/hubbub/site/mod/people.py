"""Bans, mutes, approved members, requests to join, and moderators."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal

from litestar import get, post
from litestar.params import FromPath

from hubbub.core.errors import Invalid, NotFound
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.rules import bare_name
from hubbub.features.communities.models import Role
from hubbub.features.communities.rules import check_name
from hubbub.features.membership import bans, joining, mutes, staff
from hubbub.features.membership.rosters import roster
from hubbub.infra.stores import Stores
from hubbub.site.areas import Tab
from hubbub.site.forms import Form
from hubbub.site.mod.views import Done, View, cursor, link_after, show, submit
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply

BANS = "/mod/{name:str}/bans"
MUTES = "/mod/{name:str}/mutes"
MEMBERS = "/mod/{name:str}/members"
MODERATORS = "/mod/{name:str}/moderators"
REQUEST = "/r/{name:str}/request"
PEOPLE_A_PAGE = 100


@get(BANS)
async def banned(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    return await show(request, _people, name, "banned")


@post(BANS)
async def change_ban(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    return await _restrict(request, name, "banned", bans.ban, bans.unban)


@get(MUTES)
async def muted(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    return await show(request, _people, name, "muted")


@post(MUTES)
async def change_mute(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    return await _restrict(request, name, "muted", mutes.mute, mutes.unmute)


async def _restrict(
    request: SiteRequest,
    name: str,
    role: Role,
    impose: Callable[[Stores, Viewer, str, str, str, int | None], Awaitable[None]],
    lift: Callable[[Stores, Viewer, str, str], Awaitable[None]],
) -> Reply[Any]:
    async def act(viewer: Viewer, form: Form) -> Done:
        user = await user_in(request, form)
        if form.text("do") == "drop":
            await lift(request.stores, viewer, name, user)
            return Done(f"{user} is no longer {role}.")
        await impose(request.stores, viewer, name, user, form.text("reason"), form.number("days"))
        return Done(f"{user} is {role}.", request.frame.path)

    return await submit(request, act, _people, name, role)


@get(MEMBERS)
async def members(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    return await show(request, _people, name, "approved")


@post(MEMBERS)
async def change_member(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    async def act(viewer: Viewer, form: Form) -> Done:
        user, do = await user_in(request, form), form.choice("do", Literal["add", "drop", "decline"])
        if do == "decline":
            await joining.decline(request.stores, viewer, name, user)
            return Done(f"Declined the request of {user}.")
        await staff.set_approved(request.stores, viewer, name, user, do == "add")
        return Done(f"{user} is {'now' if do == 'add' else 'no longer'} an approved member.")

    return await submit(request, act, _people, name, "approved")


@get(MODERATORS)
async def moderators(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    return await show(request, _people, name, "moderator")


@post(MODERATORS)
async def change_moderator(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    async def act(viewer: Viewer, form: Form) -> Done:
        user, appointed = await user_in(request, form), form.text("do") != "drop"
        await staff.set_moderator(request.stores, viewer, name, user, appointed)
        stepped_down = user == viewer.name and not appointed
        return Done(
            f"{user} is {'now' if appointed else 'no longer'} a moderator.", "/mod/" if stepped_down else None
        )

    return await submit(request, act, _people, name, "moderator")


@get(REQUEST)
async def request_form(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    return await show(request, _request, name)


@post(REQUEST)
async def send_request(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    async def act(viewer: Viewer, form: Form) -> Done:
        await joining.ask(request.stores, viewer, name, form.text("message"))
        return Done("", request.frame.link(sent="1"))

    return await submit(request, act, _request, name)


async def user_in(request: SiteRequest, form: Form) -> str:
    """The account that the `user` field names, with or without `u/` or `@` in front."""
    account = await accounts.find(request.stores.db, bare_name(form.text("user")))
    if account is None:
        raise Invalid("user", "Nobody here has that username.")
    return account.name


async def _people(request: SiteRequest, viewer: Viewer, name: str, role: Role) -> View:
    stores = request.stores
    found = await roster(stores, viewer, name, role, limit=PEOPLE_A_PAGE, after=cursor(request))
    context: dict[str, Any] = {
        "people": found.items,
        "next_page": link_after(request, found.after),
        "user": request.query_params.get("user", ""),
        "name": name,
    }
    if role == "approved":
        asked = await roster(
            stores, viewer, name, "requests", limit=PEOPLE_A_PAGE, after=cursor(request, "asked")
        )
        context |= {"requests": asked.items, "more_requests": link_after(request, asked.after, "asked")}
    return View(f"mod/{role}.html", context)


async def _request(request: SiteRequest, viewer: Viewer, name: str) -> View:
    """It looks nothing up, so it is the same whether or not the community exists."""
    try:
        return View("mod/request.html", {"name": check_name(name), "sent": "sent" in request.query_params})
    except Invalid:
        raise NotFound("community") from None


ROUTES = [
    banned,
    change_ban,
    muted,
    change_mute,
    members,
    change_member,
    moderators,
    change_moderator,
    request_form,
    send_request,
]
TABS = [
    Tab("mod", "Bans", "/mod/{name}/bans", order=40),
    Tab("mod", "Mutes", "/mod/{name}/mutes", order=41),
    Tab("mod", "Members", "/mod/{name}/members", order=42),
    Tab("mod", "Moderators", "/mod/{name}/moderators", order=43),
]
