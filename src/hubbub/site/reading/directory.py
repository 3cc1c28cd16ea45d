"""The directory of communities, and joining them."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery

from hubbub.core import markdown
from hubbub.features.access import gate
from hubbub.features.communities import store as communities
from hubbub.features.membership import actions, queries
from hubbub.site.areas import Link
from hubbub.site.blanks import join_button
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply

PAGE_SIZE = 30
SUMMARY_CHARACTERS = 200


@get("/communities")
async def directory(
    request: SiteRequest,
    q: FromQuery[str] = "",
    after: FromQuery[str | None] = None,
    joined: FromQuery[bool] = False,
) -> Reply[Any]:
    stores = request.stores
    viewer = await (request.member() if joined else request.viewer())
    if joined:
        own = (await communities.by_ids(stores.db, viewer.joined)).values()
        found = sorted((c for c in own if gate.can_read(viewer, c)), key=lambda c: c.name.lower())
        cursor = None
    else:
        found, cursor = await queries.directory(stores, viewer, words=q, limit=PAGE_SIZE, after=after)
    tabs = [Link("Largest", "/communities", not joined), Link("Joined", "/communities?joined=1", joined)]
    return await request.render(
        "reading/directory.html",
        viewer,
        slots={each.name + "/join": [join_button(each)] for each in found},
        found=[(c, markdown.plain_text(c.attrs.description_html)[:SUMMARY_CHARACTERS]) for c in found],
        q=q,
        joined=joined,
        tabs=tabs if viewer.id else [],
        next_page=cursor and request.frame.link(after=cursor),
    )


@post("/r/{name:str}/join")
async def join(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    await actions.join(request.stores, await request.member(), name)
    return request.redirect(request.back(default=f"/r/{name}/", anchor=f"join-{name}"))


@post("/r/{name:str}/leave")
async def leave(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    await actions.leave(request.stores, await request.member(), name)
    return request.redirect(request.back(default="/communities", anchor=f"join-{name}"))


ROUTES = [directory, join, leave]
