"""Members, approvals and invites."""

from typing import Any, get_args

from litestar import get, post
from litestar.params import FromPath, FromQuery

from hubbub.core.errors import Invalid, Problem
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts import two_factor
from hubbub.features.siteadmin import admission, members
from hubbub.features.siteadmin.roster import Group
from hubbub.site.account.safety import UNSTORED
from hubbub.site.admin.settings import current_site
from hubbub.site.areas import Link, Tab
from hubbub.site.formats import counted
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply


@get("/admin/members")
async def member_list(
    request: SiteRequest,
    group: FromQuery[Group] = "active",
    q: FromQuery[str] = "",
    after: FromQuery[str | None] = None,
) -> Reply[Any]:
    viewer = await request.admin()
    found, after = await members.list_members(request.stores, viewer, group, q, after)
    tabs = [
        Link(each.title(), f"/admin/members?group={each}", each == group and not q)
        for each in get_args(Group)
    ]
    more = after and request.frame.link(after=after)
    deciding = group == "pending" and not q
    return await request.render(
        "admin/members.html", viewer, members=found, tabs=tabs, q=q, deciding=deciding, more=more
    )


@post("/admin/approvals")
async def decide(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.admin(), await request.read_form()
    verdict = form.text("do")
    names = form.texts("shown" if verdict == "approve_all" else "usernames")
    approved = verdict != "decline"
    count = await admission.decide(request.stores, viewer, names, approved) if names else 0
    notice = f"{counted(count, 'account')} {'approved' if approved else 'declined'}."
    return request.redirect("/admin/members?group=pending", notice=notice)


async def _member_context(request: SiteRequest, name: str) -> dict[str, Any]:
    account = await accounts.by_name(request.stores.db, name)
    return {
        "account": account,
        "karma": (await accounts.karma_of(request.stores.db, account.id)).total,
        "factor": await two_factor.status(request.stores.db, account.id),
    }


@get("/admin/members/{name:str}")
async def member(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    return await request.render(
        "admin/member.html", await request.admin(), **await _member_context(request, name)
    )


@post("/admin/members/{name:str}")
async def act_on_member(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    stores, viewer, form = request.stores, await request.admin(), await request.read_form()
    context = await _member_context(request, name)
    try:
        match action := form.text("do"):
            case "promote" | "demote":
                await members.set_admin(stores, viewer, name, action == "promote")
            case "suspend" | "reinstate":
                await members.set_suspended(stores, viewer, name, action == "suspend", form.text("reason"))
            case "approve":
                await admission.decide(stores, viewer, [name], True)
            case "end_two_factor":
                await members.end_two_factor(stores, viewer, name)
            case "remove_avatar":
                await members.remove_avatar(stores, viewer, name)
            case "reset_link":
                context["reset_path"] = await members.issue_reset_path(stores, viewer, name)
                return await request.render("admin/member.html", viewer, headers=UNSTORED, **context)
            case _:
                raise Invalid("do", "Choose an action.")
    except Problem as problem:
        return await request.refuse(form, problem, "admin/member.html", viewer, **context)
    return request.redirect(f"/admin/members/{context['account'].name}", notice="Done.")


async def _invites_context(request: SiteRequest, viewer: Viewer, after: str | None = None) -> dict[str, Any]:
    found, after = await admission.list_invites(request.stores, viewer, after)
    more = after and request.frame.link(after=after)
    return {"invites": found, "more": more, "usual": admission.NewInvite(), **await current_site(request)}


@get("/admin/invites")
async def invite_list(request: SiteRequest, after: FromQuery[str | None] = None) -> Reply[Any]:
    viewer = await request.admin()
    return await request.render(
        "admin/invites.html", viewer, **await _invites_context(request, viewer, after)
    )


@post("/admin/invites")
async def create_invite(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.admin(), await request.read_form()
    try:
        new = admission.NewInvite(form.text("note"), form.number("max_uses") or 0, form.number("days") or 0)
        await admission.create_invite(request.stores, viewer, new, form.key)
    except Problem as problem:
        return await request.refuse(
            form, problem, "admin/invites.html", viewer, **await _invites_context(request, viewer)
        )
    return request.redirect("/admin/invites", notice="The new link is first in the list.")


@post("/admin/invites/{code:str}/revoke")
async def revoke_invite(request: SiteRequest, code: FromPath[str]) -> Reply[Any]:
    await admission.revoke_invite(request.stores, await request.admin(), code)
    return request.redirect("/admin/invites", notice="Revoked. Those who joined with it stay.")


ROUTES = [member_list, decide, member, act_on_member, invite_list, create_invite, revoke_invite]
TABS = [Tab("admin", "Members", "/admin/members", 20), Tab("admin", "Invites", "/admin/invites", 25)]
