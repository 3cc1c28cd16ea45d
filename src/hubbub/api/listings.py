"""Ranked lists, and the home feed."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from litestar import get
from litestar.params import FromPath

from hubbub.api.listing_query import Listing, Wanted, sorted_by
from hubbub.api.requests import After, ApiRequest, Limit
from hubbub.api.shapes import CommentPage, PostPage, list_page
from hubbub.features.access.queries import community_named
from hubbub.features.access.viewer import Viewer
from hubbub.features.feeds.home import home
from hubbub.features.listings import owners, queries
from hubbub.features.listings.models import EVERYTHING, PAGE_SIZE, Owner
from hubbub.web.pages import Page
from hubbub.web.replies import Reply


@get("/v1/communities/{name:str}/posts", summary="A community's posts", dependencies=sorted_by("hot"))
async def of_community(request: ApiRequest, name: FromPath[str], wanted: Listing) -> Reply[PostPage]:
    stores, (order, limit, after) = request.stores, wanted

    async def build(viewer: Viewer) -> Page:
        community = await community_named(stores, viewer, name)
        found = await queries.community_page(stores, viewer, community, order, limit=limit, after=after)
        return list_page(found, community=community)

    return await request.page(build)


@get("/v1/feed/all", summary="Posts of all public communities", dependencies=sorted_by("hot"))
async def of_everything(request: ApiRequest, wanted: Listing) -> Reply[PostPage]:
    return await _listing(request, EVERYTHING, wanted)


@get("/v1/domains/{host:str}/posts", summary="Links to a domain", dependencies=sorted_by("hot"))
async def of_domain(request: ApiRequest, host: FromPath[str], wanted: Listing) -> Reply[PostPage]:
    return await _listing(request, owners.of_domain(host), wanted)


@get("/v1/users/{name:str}/posts", summary="An account's posts", dependencies=sorted_by("new"))
async def of_author(request: ApiRequest, name: FromPath[str], wanted: Listing) -> Reply[PostPage]:
    owner = partial(owners.of_account, request.stores, name, "author")
    return await _listing(request, owner, wanted)


@get("/v1/users/{name:str}/comments", summary="An account's comments", dependencies=sorted_by("new"))
async def of_commenter(request: ApiRequest, name: FromPath[str], wanted: Listing) -> Reply[CommentPage]:
    owner = partial(owners.of_account, request.stores, name, "commenter")
    return await _listing(request, owner, wanted)


@get("/v1/feed/home", summary="Hot posts of the communities you have joined")
async def home_feed(request: ApiRequest, limit: Limit = PAGE_SIZE, after: After = None) -> Reply[PostPage]:
    stores = request.stores

    async def build(viewer: Viewer) -> Page:
        return list_page(await home(stores, viewer, limit=limit, after=after))

    return await request.page(build, personal=True)


async def _listing(
    request: ApiRequest, owner: Owner | Callable[[], Awaitable[Owner]], wanted: Wanted
) -> Reply[Any]:
    """An owner that may cease to exist is given as a function, which each build calls again."""
    stores, (order, limit, after) = request.stores, wanted

    async def build(viewer: Viewer) -> Page:
        whose = owner if isinstance(owner, Owner) else await owner()
        found = await queries.page(stores, viewer, whose, order, limit=limit, after=after)
        return list_page(found, "comments" if whose.kind == "commenter" else "posts")

    return await request.page(build)


ROUTES = [of_community, of_everything, of_domain, of_author, of_commenter, home_feed]
