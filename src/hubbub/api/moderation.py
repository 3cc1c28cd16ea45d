"""Removing and approving, roles, and the mod log."""

from datetime import datetime

from litestar import delete, get, post, put
from msgspec import Struct

from hubbub.api.requests import After, ApiRequest, Limit
from hubbub.api.shapes import CommentOut, PostOut
from hubbub.api.things import item_reply
from hubbub.features.listings.models import PAGE_SIZE
from hubbub.features.membership import staff
from hubbub.features.moderation import removal
from hubbub.features.moderation.log import read_log
from hubbub.features.things.queries import locate
from hubbub.web.replies import Reply

MEMBER = "/v1/mod/communities/{name:str}/members/{user:str}"
MODERATOR = "/v1/mod/communities/{name:str}/moderators/{user:str}"


class Reason(Struct):
    reason: str | None = None


class LogItem(Struct):
    id: int
    created_at: datetime
    action: str
    reason: str
    moderator: str | None
    user: str | None
    thing_id: str | None


class LogPage(Struct):
    items: list[LogItem]
    after: str | None


@post("/v1/mod/things/{id:str}/remove", status_code=200, summary="Remove a post or comment")
async def remove(request: ApiRequest, id: str, data: Reason | None = None) -> Reply[PostOut | CommentOut]:
    viewer, ref = await request.member(), await locate(request.stores.db, id)
    await removal.remove(request.stores, viewer, ref, (data.reason if data else None) or "")
    return await item_reply(request, viewer, ref)


@post("/v1/mod/things/{id:str}/approve", status_code=200, summary="Approve a post or comment")
async def approve(request: ApiRequest, id: str, data: Reason | None = None) -> Reply[PostOut | CommentOut]:
    viewer, ref = await request.member(), await locate(request.stores.db, id)
    await removal.approve(request.stores, viewer, ref, (data.reason if data else None) or "")
    return await item_reply(request, viewer, ref)


@get("/v1/mod/communities/{name:str}/log", summary="The mod log, newest first")
async def log(
    request: ApiRequest, name: str, limit: Limit = PAGE_SIZE, after: After = None
) -> Reply[LogPage]:
    lines, cursor = await read_log(request.stores, await request.member(), name, limit=limit, after=after)
    items = [
        LogItem(
            e.id, e.created_at, e.action, e.reason, e.moderator, e.user, e.ref.public_id if e.ref else None
        )
        for e in lines
    ]
    return request.reply(LogPage(items, cursor))


@put(MEMBER, status_code=204, summary="Approve a member")
async def approve_member(request: ApiRequest, name: str, user: str) -> None:
    await staff.set_approved(request.stores, await request.member(), name, user, True)


@delete(MEMBER, summary="Take a member's approval back")
async def unapprove_member(request: ApiRequest, name: str, user: str) -> None:
    await staff.set_approved(request.stores, await request.member(), name, user, False)


@put(MODERATOR, status_code=204, summary="Appoint a moderator")
async def add_moderator(request: ApiRequest, name: str, user: str) -> None:
    await staff.set_moderator(request.stores, await request.member(), name, user, True)


@delete(MODERATOR, summary="Dismiss a moderator")
async def remove_moderator(request: ApiRequest, name: str, user: str) -> None:
    await staff.set_moderator(request.stores, await request.member(), name, user, False)


ROUTES = [remove, approve, log, approve_member, unapprove_member, add_moderator, remove_moderator]
