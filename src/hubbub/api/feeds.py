"""The following and best feeds, lists of several communities, and custom feeds."""

from typing import Annotated

from litestar import delete, get, post, put
from litestar.params import FromPath, JSONBody, QueryParameter
from msgspec import Struct

from hubbub.api.listing_query import Listing, sorted_by
from hubbub.api.requests import After, ApiRequest, Limit, encode
from hubbub.api.shapes import PostOut, PostPage, extended_page, list_page
from hubbub.features.access.viewer import Viewer
from hubbub.features.feeds import affinity, multi, signals
from hubbub.features.feeds.best import best
from hubbub.features.feeds.following import following
from hubbub.features.listings.models import PAGE_SIZE
from hubbub.features.preferences import custom_feeds
from hubbub.features.preferences.custom_feeds import CustomFeed
from hubbub.features.things.queries import post_id_of
from hubbub.web.members_only import for_members
from hubbub.web.pages import Page
from hubbub.web.replies import Reply


class BestPostOut(PostOut, kw_only=True):
    why: str


class BestPostPage(Struct):
    posts: list[BestPostOut]
    after: str | None


class CustomFeedIn(Struct):
    communities: list[str]


class CustomFeedOut(Struct):
    name: str
    communities: list[str]


class CustomFeeds(Struct):
    feeds: list[CustomFeedOut]


@get("/v1/feed/following", summary="Posts by the accounts you follow, and your own, newest first")
async def following_feed(
    request: ApiRequest, limit: Limit = PAGE_SIZE, after: After = None
) -> Reply[PostPage]:
    stores = request.stores

    async def build(viewer: Viewer) -> Page:
        return list_page(await following(stores, viewer, limit=limit, after=after))

    return await request.page(for_members(build), personal=True)


@get("/v1/feed/best", summary="Posts ranked for you, each with the reason why")
async def best_feed(
    request: ApiRequest, limit: Limit = PAGE_SIZE, after: After = None
) -> Reply[BestPostPage]:
    stores = request.stores

    async def build(viewer: Viewer) -> Page:
        found, reasons = await best(stores, viewer, limit=limit, after=after)
        return extended_page(found, "posts", [b'"why":' + encode(reason) for reason in reasons])

    return await request.page(build, personal=True)


@get("/v1/feed/communities", summary="Posts of several communities", dependencies=sorted_by("hot"))
async def of_several(
    request: ApiRequest,
    names: Annotated[str, QueryParameter(description="Their names, joined by `+`.")],
    wanted: Listing,
) -> Reply[PostPage]:
    stores, (order, limit, after) = request.stores, wanted

    async def build(viewer: Viewer) -> Page:
        communities = await multi.communities_named(stores, viewer, names)
        return list_page(await multi.page(stores, viewer, communities, order, limit=limit, after=after))

    return await request.page(build, personal=True)


@post("/v1/posts/{id:str}/clicks", status_code=204, summary="Tell that you followed a post's link")
async def click(request: ApiRequest, id: FromPath[str]) -> None:
    await signals.click(request.stores, await request.member(), post_id_of(id))


@delete("/v1/me/affinity", summary="Erase what your best feed has learned")
async def reset_affinity(request: ApiRequest) -> None:
    await affinity.reset(request.stores, await request.member())


@get("/v1/me/feeds", summary="Your custom feeds")
async def list_feeds(request: ApiRequest) -> Reply[CustomFeeds]:
    feeds = await custom_feeds.every(request.stores, await request.member())
    return request.reply(CustomFeeds([_feed_out(feed) for feed in feeds]))


@put("/v1/me/feeds/{name:str}", summary="Create or replace a custom feed")
async def put_feed(
    request: ApiRequest, name: FromPath[str], data: JSONBody[CustomFeedIn]
) -> Reply[CustomFeedOut]:
    viewer = await request.member()
    await custom_feeds.put(request.stores, viewer, name, data.communities)
    return request.reply(_feed_out(await custom_feeds.named(request.stores, viewer, name)))


@delete("/v1/me/feeds/{name:str}", summary="Delete a custom feed")
async def delete_feed(request: ApiRequest, name: FromPath[str]) -> None:
    await custom_feeds.remove(request.stores, await request.member(), name)


@get("/v1/me/feeds/{name:str}/posts", summary="A custom feed's posts", dependencies=sorted_by("hot"))
async def of_feed(request: ApiRequest, name: FromPath[str], wanted: Listing) -> Reply[PostPage]:
    stores, (order, limit, after) = request.stores, wanted

    async def build(viewer: Viewer) -> Page:
        _, communities = await custom_feeds.named(stores, viewer, name)
        return list_page(await multi.page(stores, viewer, communities, order, limit=limit, after=after))

    return await request.page(for_members(build), personal=True)


def _feed_out(feed: CustomFeed) -> CustomFeedOut:
    return CustomFeedOut(feed.name, [community.name for community in feed.communities])


ROUTES = [
    following_feed,
    best_feed,
    of_several,
    click,
    reset_affinity,
    list_feeds,
    put_feed,
    delete_feed,
    of_feed,
]
