"""The site's settings, pages, invites and members."""

from datetime import UTC, datetime
from typing import Generic, TypeVar

from litestar import delete, get, patch, post, put
from litestar.params import FromPath, FromQuery, JSONBody
from msgspec import Struct

from hubbub.api.requests import After, ApiRequest, IdempotencyKey
from hubbub.features.siteadmin import admission, configuration, members, overview
from hubbub.features.siteadmin.roster import Group
from hubbub.features.sitewide import pages
from hubbub.features.sitewide import store as sitewide
from hubbub.features.sitewide.invites import Invite
from hubbub.features.sitewide.models import Creators, Site
from hubbub.infra.settings import Signup
from hubbub.web.replies import Reply

T = TypeVar("T")


class AdminList(Struct, Generic[T]):
    items: list[T]
    after: str | None


class SiteOut(Struct):
    name: str
    signup: Signup
    signups_paused: bool
    community_creators: Creators


class SiteSettings(SiteOut):
    hold_new_accounts: bool
    launch_until: datetime | None


class SitePage(Struct):
    title: str
    body: str
    body_html: str


class PageText(Struct):
    """Markdown. An empty body brings back the default text."""

    body: str


class InviteOut(Struct):
    code: str
    path: str
    note: str
    uses: int
    max_uses: int
    expires_at: datetime
    status: str


class Verdict(Struct):
    usernames: list[str]
    approved: bool


class Decided(Struct):
    count: int


class AdminReason(Struct):
    reason: str = ""


class ResetLink(Struct):
    path: str


def _settings(site: Site) -> SiteSettings:
    until = datetime.fromtimestamp(site.launch_until, UTC) if site.launch_until else None
    return SiteSettings(
        site.name, site.signup, site.signups_paused, site.community_creators, site.hold_new_accounts, until
    )


def _invite(invite: Invite) -> InviteOut:
    return InviteOut(*(getattr(invite, field) for field in InviteOut.__struct_fields__))


@get("/v1/site", summary="The site's name, and who may sign up")
async def about_site(request: ApiRequest) -> Reply[SiteOut]:
    site = await sitewide.cached(request.stores)
    return request.reply(SiteOut(site.name, site.signup, site.signups_paused, site.community_creators))


@get("/v1/site/pages/{name:str}", summary="The terms, privacy or contact page")
async def site_page(request: ApiRequest, name: FromPath[str]) -> Reply[SitePage]:
    page = await pages.load(request.stores.db, name)
    return request.reply(SitePage(page.title, page.body, page.body_html))


@put("/v1/admin/pages/{name:str}", status_code=204, summary="Edit the terms, privacy or contact page")
async def edit_page(request: ApiRequest, name: FromPath[str], data: JSONBody[PageText]) -> None:
    await configuration.edit_page(request.stores, await request.admin(), name, data.body)


@get("/v1/admin/site", summary="The site's settings")
async def settings(request: ApiRequest) -> Reply[SiteSettings]:
    await request.admin()
    return request.reply(_settings(await sitewide.load(request.stores)))


@patch("/v1/admin/site", summary="Change the site's settings")
async def change_settings(
    request: ApiRequest, data: JSONBody[configuration.SiteChanges]
) -> Reply[SiteSettings]:
    return request.reply(
        _settings(await configuration.change_site(request.stores, await request.admin(), data))
    )


@get("/v1/admin/overview", summary="What needs attention")
async def attention(request: ApiRequest) -> Reply[overview.Overview]:
    return request.reply(await overview.overview(request.stores, await request.admin()))


@get("/v1/admin/log", summary="What admins have done")
async def admin_log(request: ApiRequest, after: After = None) -> Reply[AdminList[overview.AdminLogLine]]:
    return request.reply(AdminList(*await overview.read_log(request.stores, await request.admin(), after)))


@get("/v1/admin/invites", summary="Invites")
async def list_invites(request: ApiRequest, after: After = None) -> Reply[AdminList[InviteOut]]:
    found, following = await admission.list_invites(request.stores, await request.admin(), after)
    return request.reply(AdminList([_invite(invite) for invite in found], following))


@post("/v1/admin/invites", summary="Make an invite")
async def create_invite(
    request: ApiRequest, data: JSONBody[admission.NewInvite], key: IdempotencyKey = None
) -> Reply[InviteOut]:
    invite = await admission.create_invite(request.stores, await request.admin(), data, key)
    return request.reply(_invite(invite), 201)


@delete("/v1/admin/invites/{code:str}", summary="Revoke an invite")
async def revoke_invite(request: ApiRequest, code: FromPath[str]) -> None:
    await admission.revoke_invite(request.stores, await request.admin(), code)


@get("/v1/admin/members", summary="Members, by group or by the start of their name")
async def list_members(
    request: ApiRequest, group: FromQuery[Group] = "active", q: FromQuery[str] = "", after: After = None
) -> Reply[AdminList[members.Member]]:
    found = await members.list_members(request.stores, await request.admin(), group, q, after)
    return request.reply(AdminList(*found))


@post("/v1/admin/approvals", status_code=200, summary="Approve or decline waiting accounts")
async def decide(request: ApiRequest, data: JSONBody[Verdict]) -> Reply[Decided]:
    count = await admission.decide(request.stores, await request.admin(), data.usernames, data.approved)
    return request.reply(Decided(count))


@put("/v1/admin/members/{name:str}/admin", status_code=204, summary="Make a member an admin")
async def promote(request: ApiRequest, name: FromPath[str]) -> None:
    await members.set_admin(request.stores, await request.admin(), name, True)


@delete("/v1/admin/members/{name:str}/admin", summary="Demote an admin")
async def demote(request: ApiRequest, name: FromPath[str]) -> None:
    await members.set_admin(request.stores, await request.admin(), name, False)


@put("/v1/admin/members/{name:str}/suspension", status_code=204, summary="Suspend a member")
async def suspend(request: ApiRequest, name: FromPath[str], data: JSONBody[AdminReason]) -> None:
    await members.set_suspended(request.stores, await request.admin(), name, True, data.reason)


@delete("/v1/admin/members/{name:str}/suspension", summary="End a suspension")
async def reinstate(request: ApiRequest, name: FromPath[str]) -> None:
    await members.set_suspended(request.stores, await request.admin(), name, False)


@post("/v1/admin/members/{name:str}/reset-link", summary="Make a link that resets a member's password")
async def reset_link(request: ApiRequest, name: FromPath[str]) -> Reply[ResetLink]:
    path = await members.issue_reset_path(request.stores, await request.admin(), name)
    return request.reply(ResetLink(path), 201)


@delete("/v1/admin/members/{name:str}/two-factor", summary="Turn off a member's two-factor login")
async def end_members_two_factor(request: ApiRequest, name: FromPath[str]) -> None:
    await members.end_two_factor(request.stores, await request.admin(), name)


@delete("/v1/admin/members/{name:str}/avatar", summary="Remove a member's avatar")
async def remove_members_avatar(request: ApiRequest, name: FromPath[str]) -> None:
    await members.remove_avatar(request.stores, await request.admin(), name)


@put("/v1/admin/communities/{name:str}/closure", status_code=204, summary="Close a community")
async def close_community(request: ApiRequest, name: FromPath[str], data: JSONBody[AdminReason]) -> None:
    await configuration.set_closed(request.stores, await request.admin(), name, True, data.reason)


@delete("/v1/admin/communities/{name:str}/closure", summary="Reopen a community")
async def reopen_community(request: ApiRequest, name: FromPath[str]) -> None:
    await configuration.set_closed(request.stores, await request.admin(), name, False)


ROUTES = [
    about_site,
    site_page,
    edit_page,
    settings,
    change_settings,
    attention,
    admin_log,
    list_invites,
    create_invite,
    revoke_invite,
    list_members,
    decide,
    promote,
    demote,
    suspend,
    reinstate,
    reset_link,
    end_members_two_factor,
    remove_members_avatar,
    close_community,
    reopen_community,
]
