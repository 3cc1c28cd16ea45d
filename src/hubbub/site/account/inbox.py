"""The inbox, and muting a post's replies."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery
from msgspec.structs import replace

from hubbub.features.inbox import actions, queries
from hubbub.features.listings.models import PAGE_SIZE
from hubbub.site.areas import Link
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply


@get("/inbox")
async def inbox(
    request: SiteRequest, unread: FromQuery[bool] = False, after: FromQuery[str | None] = None
) -> Reply[Any]:
    """What it shows counts as read from then on."""
    stores, viewer = request.stores, await request.member()
    found = await queries.page(stores, viewer, limit=PAGE_SIZE, after=after, unread_only=unread)
    new = [entry.id for entry in found.entries if not entry.is_read]
    left = await actions.mark_read(stores, viewer, new) if new else found.unread
    return await request.render(
        "account/inbox.html",
        replace(viewer, unread=left),
        entries=found.entries,
        unread_only=unread,
        tabs=[
            Link("All", "/inbox", not unread),
            Link("Unread", "/inbox?unread=true", unread),
            Link("Modmail", "/modmail"),
        ],
        next_page=found.after and request.frame.link(after=found.after),
        slots={str(entry.id): [entry.card] for entry in found.entries if entry.card},
    )


@post("/inbox/read")
async def mark_all_read(request: SiteRequest) -> Reply[Any]:
    await actions.mark_read(request.stores, await request.member())
    return request.redirect("/inbox", notice="Everything is marked as read.")


@post("/do/{id:str}/mute")
async def mute(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    return await _set_muted(request, id, True, "Replies on that post will no longer come to your inbox.")


@post("/do/{id:str}/unmute")
async def unmute(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    return await _set_muted(request, id, False, "Replies on that post will come to your inbox again.")


async def _set_muted(request: SiteRequest, id: str, muted: bool, notice: str) -> Reply[Any]:
    await actions.set_muted(request.stores, await request.member(), id, muted)
    return request.redirect(request.back(await request.read_form(), f"/go/{id}", anchor=id), notice=notice)


ROUTES = [inbox, mark_all_read, mute, unmute]
