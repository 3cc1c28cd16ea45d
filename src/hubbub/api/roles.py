"""Bans, mutes, approved members, requests to join, and moderators."""

from litestar import delete, get, post, put
from litestar.params import FromPath, JSONBody
from msgspec import Struct

from hubbub.api.requests import After, ApiRequest, Limit
from hubbub.features.listings.models import PAGE_SIZE
from hubbub.features.membership import bans, joining, mutes, staff
from hubbub.features.membership.rosters import Roster, roster
from hubbub.web.replies import Reply

MOD = "/v1/mod/communities/{name:str}"
USER = "{user:str}"


class Ban(Struct):
    """With no `days` it is permanent."""

    reason: str | None = None
    days: float | None = None


class JoinRequest(Struct):
    message: str | None = None


@get(f"{MOD}/bans", summary="Bans in force, oldest first")
async def banned(
    request: ApiRequest, name: FromPath[str], limit: Limit = PAGE_SIZE, after: After = None
) -> Reply[Roster]:
    viewer = await request.member()
    return request.reply(await roster(request.stores, viewer, name, "banned", limit=limit, after=after))


@put(f"{MOD}/bans/{USER}", status_code=204, summary="Ban an account")
async def ban(
    request: ApiRequest, name: FromPath[str], user: FromPath[str], data: JSONBody[Ban | None] = None
) -> None:
    data = data or Ban()
    await bans.ban(request.stores, await request.member(), name, user, data.reason or "", data.days)


@delete(f"{MOD}/bans/{USER}", summary="Lift a ban")
async def unban(request: ApiRequest, name: FromPath[str], user: FromPath[str]) -> None:
    await bans.unban(request.stores, await request.member(), name, user)


@get(f"{MOD}/mutes", summary="Modmail mutes in force, oldest first")
async def muted(
    request: ApiRequest, name: FromPath[str], limit: Limit = PAGE_SIZE, after: After = None
) -> Reply[Roster]:
    viewer = await request.member()
    return request.reply(await roster(request.stores, viewer, name, "muted", limit=limit, after=after))


@put(f"{MOD}/mutes/{USER}", status_code=204, summary="Stop an account from writing to the moderators")
async def mute(
    request: ApiRequest, name: FromPath[str], user: FromPath[str], data: JSONBody[Ban | None] = None
) -> None:
    data = data or Ban()
    await mutes.mute(request.stores, await request.member(), name, user, data.reason or "", data.days)


@delete(f"{MOD}/mutes/{USER}", summary="Lift a mute")
async def unmute(request: ApiRequest, name: FromPath[str], user: FromPath[str]) -> None:
    await mutes.unmute(request.stores, await request.member(), name, user)


@get(f"{MOD}/members", summary="Approved members, oldest first")
async def members(
    request: ApiRequest, name: FromPath[str], limit: Limit = PAGE_SIZE, after: After = None
) -> Reply[Roster]:
    viewer = await request.member()
    return request.reply(await roster(request.stores, viewer, name, "approved", limit=limit, after=after))


@put(
    f"{MOD}/members/{USER}",
    status_code=204,
    summary="Approve a member, accepting their request if they made one",
)
async def approve_member(request: ApiRequest, name: FromPath[str], user: FromPath[str]) -> None:
    await staff.set_approved(request.stores, await request.member(), name, user, True)


@delete(f"{MOD}/members/{USER}", summary="Take a member's approval back")
async def unapprove_member(request: ApiRequest, name: FromPath[str], user: FromPath[str]) -> None:
    await staff.set_approved(request.stores, await request.member(), name, user, False)


@post(
    "/v1/communities/{name:str}/requests",
    status_code=204,
    summary="Ask to become an approved member",
    description="The answer is the same for a private community and for one that does not exist.",
)
async def ask_to_join(
    request: ApiRequest, name: FromPath[str], data: JSONBody[JoinRequest | None] = None
) -> None:
    await joining.ask(request.stores, await request.member(), name, (data.message if data else None) or "")


@get(f"{MOD}/requests", summary="Requests to join, oldest first")
async def requests(
    request: ApiRequest, name: FromPath[str], limit: Limit = PAGE_SIZE, after: After = None
) -> Reply[Roster]:
    viewer = await request.member()
    return request.reply(await roster(request.stores, viewer, name, "requests", limit=limit, after=after))


@delete(f"{MOD}/requests/{USER}", summary="Decline a request to join")
async def decline(request: ApiRequest, name: FromPath[str], user: FromPath[str]) -> None:
    await joining.decline(request.stores, await request.member(), name, user)


@put(f"{MOD}/moderators/{USER}", status_code=204, summary="Appoint a moderator")
async def add_moderator(request: ApiRequest, name: FromPath[str], user: FromPath[str]) -> None:
    await staff.set_moderator(request.stores, await request.member(), name, user, True)


@delete(f"{MOD}/moderators/{USER}", summary="Dismiss a moderator")
async def remove_moderator(request: ApiRequest, name: FromPath[str], user: FromPath[str]) -> None:
    await staff.set_moderator(request.stores, await request.member(), name, user, False)


ROUTES = [
    banned,
    ban,
    unban,
    muted,
    mute,
    unmute,
    members,
    approve_member,
    unapprove_member,
    ask_to_join,
    requests,
    decline,
    add_moderator,
    remove_moderator,
]
