"""Following, the lists of followers, follow requests, and the privacy of a profile."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery

from hubbub.features.accounts import follows
from hubbub.features.accounts import store as accounts
from hubbub.features.listings.models import PAGE_SIZE
from hubbub.features.preferences import following
from hubbub.site.areas import Link, Tab
from hubbub.site.buttons import follow_button
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply

PRIVACY = "/settings/privacy"


@post("/u/{name:str}/follow")
async def follow(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    await following.follow(request.stores, await request.member(), name)
    return request.redirect(request.back(None, f"/u/{name}/"))


@post("/u/{name:str}/unfollow")
async def unfollow(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    await following.unfollow(request.stores, await request.member(), name)
    return request.redirect(request.back(None, f"/u/{name}/"))


@post("/u/{name:str}/remove-follower")
async def remove_follower(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    viewer = await request.member()
    await following.remove_follower(request.stores, viewer, name)
    return request.redirect(f"/u/{viewer.name}/followers", notice=f"{name} no longer follows you.")


@post("/u/{name:str}/approve-request")
async def approve(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    await following.answer_request(request.stores, await request.member(), name, approve=True)
    return request.redirect(PRIVACY, notice=f"{name} now follows you.")


@post("/u/{name:str}/decline-request")
async def decline(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    await following.answer_request(request.stores, await request.member(), name, approve=False)
    return request.redirect(PRIVACY, notice="The request is declined.")


@get("/u/{name:str}/followers")
async def followers(
    request: SiteRequest, name: FromPath[str], after: FromQuery[str | None] = None
) -> Reply[Any]:
    return await _people(request, name, "followers", after)


@get("/u/{name:str}/following")
async def followed(
    request: SiteRequest, name: FromPath[str], after: FromQuery[str | None] = None
) -> Reply[Any]:
    return await _people(request, name, "following", after)


@get(PRIVACY)
async def privacy(request: SiteRequest, after: FromQuery[str | None] = None) -> Reply[Any]:
    viewer = await request.member()
    waiting, cursor = await following.requests(request.stores, viewer, limit=PAGE_SIZE, after=after)
    return await request.render(
        "account/privacy.html",
        viewer,
        waiting=waiting,
        next_page=cursor and request.frame.link(after=cursor),
    )


@post(PRIVACY)
async def save_privacy(request: SiteRequest) -> Reply[Any]:
    viewer, private = await request.member(), (await request.read_form()).checked("private")
    await following.set_private(request.stores, viewer, private)
    return request.redirect(PRIVACY, notice=f"Your profile is {'private' if private else 'public'}.")


async def _people(request: SiteRequest, name: str, side: follows.Side, after: str | None) -> Reply[Any]:
    stores = request.stores
    viewer, account = await request.viewer(), await accounts.by_name(stores.db, name)
    people, cursor = await following.people(stores, viewer, account, side, limit=PAGE_SIZE, after=after)
    counts = await follows.counts_of_one(stores.db, account.id)
    return await request.render(
        "account/follow_list.html",
        viewer,
        account=account,
        side=side,
        people=people,
        tabs=[
            Link(f"{each.title()} ({count:,})", f"/u/{account.name}/{each}", each == side)
            for each, count in counts._asdict().items()
        ],
        next_page=cursor and request.frame.link(after=cursor),
        slots={f"u/{person.name}": [follow_button(person)] for person in people},
    )


ROUTES = [follow, unfollow, remove_follower, approve, decline, followers, followed, privacy, save_privacy]
TABS = [Tab("settings", "Privacy", PRIVACY, order=30)]
