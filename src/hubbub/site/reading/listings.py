"""The front page, and the posts of everything, of a community and of a domain."""

import time
from typing import Any

from litestar import get
from litestar.params import FromPath, FromQuery

from hubbub.core import markdown
from hubbub.features.access import gate
from hubbub.features.access.queries import community_named
from hubbub.features.access.viewer import VISITOR, Viewer
from hubbub.features.cards.loader import TRUST_SECONDS
from hubbub.features.communities import store as communities
from hubbub.features.feeds import multi
from hubbub.features.feeds.home import MAX_COMMUNITIES, home
from hubbub.features.listings import owners, queries
from hubbub.features.listings.models import EVERYTHING, PAGE_SIZE, Window
from hubbub.features.membership.queries import directory
from hubbub.features.sitewide import store as sitewide
from hubbub.infra.batching import SingleFlight
from hubbub.infra.stores import Stores
from hubbub.site.lists import list_page
from hubbub.site.reading.feeds import several_communities
from hubbub.site.reading.sidebars import about_community, flair_of
from hubbub.site.reading.sorting import Sorting, sorting_of
from hubbub.site.requests import SiteRequest
from hubbub.site.templating import render
from hubbub.web.members_only import for_members
from hubbub.web.pages import Page
from hubbub.web.replies import Reply

LARGEST_SHOWN = 8

_OF_ALL = {"poll": "/poll/all", **Sorting("hot", "all").controls("/", "/r/all/")}
_OF_JOINED = {"poll": "/poll/home", **Sorting("hot", "all").controls("/", "/home/")}


class _Largest:
    """The sidebar's list of communities, which every member's own front page shares."""

    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._html = b""
        self._expires = 0.0
        self._flight: SingleFlight[None, bytes] = SingleFlight()

    async def html(self) -> bytes:
        return self._html if time.monotonic() < self._expires else await self._flight.join(None, self._read)

    async def _read(self) -> bytes:
        # A shared page that holds this is itself kept for a while.
        expires = time.monotonic() + TRUST_SECONDS / 4
        found, _ = await directory(self._stores, VISITOR, limit=LARGEST_SHOWN)
        site = await sitewide.cached(self._stores)
        self._html, self._expires = (
            render("reading/largest.html", communities=found, site=site).encode(),
            expires,
        )
        return self._html


@get("/")
async def front_page(request: SiteRequest, after: FromQuery[str | None] = None) -> Reply[Any]:
    frame, stores = request.frame, request.stores

    async def build(viewer: Viewer) -> Page:
        found = await home(stores, viewer, limit=PAGE_SIZE, after=after)
        return await list_page(
            frame,
            viewer,
            found,
            "reading/front.html",
            slots={"largest": [await stores.part(_Largest).html()]},
            recurs=True,
            heading="Your communities" if viewer.joined else "Popular",
            greeting="" if viewer.joined else "member" if viewer.id else "visitor",
            **(_OF_JOINED if viewer.joined else _OF_ALL),
        )

    return await request.page(build, personal=True)


@get("/home/{sort:str}")
async def joined_posts(
    request: SiteRequest,
    sort: FromPath[str],
    t: FromQuery[Window] = "all",
    after: FromQuery[str | None] = None,
) -> Reply[Any]:
    """The front page in its other sorts, over the communities that the member joined last."""
    frame, stores, sorting = request.frame, request.stores, sorting_of(sort, t)

    async def build(viewer: Viewer) -> Page:
        joined = list((await communities.by_ids(stores.db, viewer.joined[:MAX_COMMUNITIES])).values())
        return await list_page(
            frame,
            viewer,
            await multi.page(stores, viewer, joined, sorting.order, limit=PAGE_SIZE, after=after),
            "reading/front.html",
            slots={"largest": [await stores.part(_Largest).html()]},
            title="Your communities",
            poll="/poll/home",
            **sorting.controls("/", "/home/"),
        )

    return await request.page(for_members(build), personal=True)


@get(["/r/all", "/r/all/{sort:str}"])
async def everything(
    request: SiteRequest,
    sort: FromQuery[str] = "hot",
    t: FromQuery[Window] = "all",
    after: FromQuery[str | None] = None,
) -> Reply[Any]:
    frame, stores, sorting = request.frame, request.stores, sorting_of(sort, t)

    async def build(viewer: Viewer) -> Page:
        return await list_page(
            frame,
            viewer,
            await queries.page(stores, viewer, EVERYTHING, sorting.order, limit=PAGE_SIZE, after=after),
            "reading/front.html",
            slots={"largest": [await stores.part(_Largest).html()]},
            title="All posts",
            poll="/poll/all",
            **sorting.controls("/r/all", "/r/all/"),
        )

    return await request.page(build)


@get(["/r/{name:str}", "/r/{name:str}/{sort:str}"])
async def community_posts(
    request: SiteRequest,
    name: FromPath[str],
    sort: FromQuery[str] = "hot",
    t: FromQuery[Window] = "all",
    after: FromQuery[str | None] = None,
) -> Reply[Any]:
    frame, stores, sorting = request.frame, request.stores, sorting_of(sort, t)
    if "+" in name:
        return await several_communities(request, name, sorting, after)

    async def build(viewer: Viewer) -> Page:
        community = await community_named(stores, viewer, name)
        attrs = community.attrs
        return await list_page(
            frame,
            viewer,
            await queries.community_page(
                stores, viewer, community, sorting.order, limit=PAGE_SIZE, after=after
            ),
            "reading/community.html",
            recurs=True,
            title=attrs.title or f"r/{community.name}",
            description=markdown.plain_text(attrs.description_html)[:200],
            poll=f"/poll/r/{community.name}",
            is_banned=gate.is_banned(viewer, community.id),
            **await about_community(stores, viewer, community),
            **await flair_of(stores, community),
            **sorting.controls(community.path, community.path),
        )

    return await request.page(build)


@get(["/domain/{host:str}", "/domain/{host:str}/{sort:str}"])
async def domain_posts(
    request: SiteRequest,
    host: FromPath[str],
    sort: FromQuery[str] = "hot",
    t: FromQuery[Window] = "all",
    after: FromQuery[str | None] = None,
) -> Reply[Any]:
    frame, stores, sorting, owner = request.frame, request.stores, sorting_of(sort, t), owners.of_domain(host)
    path = f"/domain/{owner.key}/"

    async def build(viewer: Viewer) -> Page:
        return await list_page(
            frame,
            viewer,
            await queries.page(stores, viewer, owner, sorting.order, limit=PAGE_SIZE, after=after),
            title=f"Links to {owner.key}",
            empty="No links to this site yet",
            empty_hint="Posts that link to it will be listed here.",
            **sorting.controls(path, path),
        )

    return await request.page(build)


ROUTES = [front_page, joined_posts, everything, community_posts, domain_posts]
