"""RSS feeds of communities, profiles, threads and the whole site."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal

from litestar import get
from litestar.params import FromPath, FromQuery

from hubbub.core import markdown
from hubbub.core.errors import NotFound
from hubbub.features.access.queries import community_named
from hubbub.features.access.viewer import VISITOR
from hubbub.features.accounts import store as accounts
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card
from hubbub.features.communities.models import Community
from hubbub.features.listings import queries as listings
from hubbub.features.listings.models import EVERYTHING, PAGE_SIZE, Order, Owner, Window
from hubbub.features.search import public
from hubbub.features.sitewide import store as sitewide
from hubbub.features.things.models import Thing
from hubbub.features.things.queries import post_id_of
from hubbub.infra.stores import Stores
from hubbub.site.post_titles import post_titles
from hubbub.site.reading.sorting import sorting_of
from hubbub.site.requests import SiteRequest
from hubbub.site.syndication import documents
from hubbub.site.syndication.rss_writer import Channel, write
from hubbub.web.pages import Page
from hubbub.web.replies import Reply

THREAD_COMMENTS = 50

_RSS = documents.surface(b"application/rss+xml; charset=utf-8")


@get(["/.rss", "/r/all/.rss", "/r/all/{sort:str}/.rss"])
async def of_everything(
    request: SiteRequest, sort: FromQuery[str] = "new", t: FromQuery[Window] = "all"
) -> Reply[Any]:
    stores, order = request.stores, sorting_of(sort, t).order

    async def read() -> Channel:
        shown = await _first_page(stores, EVERYTHING, order)
        return Channel("All", "/r/all", "Posts of all public communities", shown)

    return await _feed(request, read)


@get(["/r/{name:str}/.rss", "/r/{name:str}/{sort:str}/.rss"])
async def of_community(
    request: SiteRequest, name: FromPath[str], sort: FromQuery[str] = "new", t: FromQuery[Window] = "all"
) -> Reply[Any]:
    stores, order = request.stores, sorting_of(sort, t).order

    async def read() -> Channel:
        community = await community_named(stores, VISITOR, name)
        shown = await _first_page(stores, Owner("community", community.id), order)
        about = markdown.plain_text(community.attrs.description_html) or community.attrs.title
        return Channel(f"r/{community.name}", community.path, about, shown, community)

    return await _feed(request, read)


@get("/u/{name:str}/.rss")
async def of_author(
    request: SiteRequest, name: FromPath[str], sort: FromQuery[str] = "new", t: FromQuery[Window] = "all"
) -> Reply[Any]:
    return await _of_account(request, name, "author", sorting_of(sort, t).order)


@get("/u/{name:str}/comments/.rss")
async def of_commenter(
    request: SiteRequest, name: FromPath[str], sort: FromQuery[str] = "new", t: FromQuery[Window] = "all"
) -> Reply[Any]:
    return await _of_account(request, name, "commenter", sorting_of(sort, t).order)


@get(["/r/{name:str}/comments/{id:str}/.rss", "/u/{name:str}/comments/{id:str}/.rss"])
async def of_thread(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    stores, post_id = request.stores, post_id_of(id)

    async def read() -> Channel:
        post = await cards.thread_head(stores, VISITOR, post_id, [])
        shown = await public.newest_comments(stores, post_id, THREAD_COMMENTS)
        if not post.is_placeholder:
            shown.append(post)
        return Channel(post.thing.title, post.permalink, "The newest comments", shown, post.community)

    return await _feed(request, read)


async def _of_account(
    request: SiteRequest, name: str, kind: Literal["author", "commenter"], order: Order
) -> Reply[Any]:
    stores = request.stores

    async def read() -> Channel:
        account = await accounts.by_name(stores.db, name)
        if account.state == "deleted":
            raise NotFound("user")
        profile = Community.profile_of(account)
        shown = await _first_page(stores, Owner(kind, account.id), order)
        what, path = ("Posts", profile.path) if kind == "author" else ("Comments", f"{profile.path}comments/")
        return Channel(f"{what} by u/{account.name}", path, "", shown, profile)

    return await _feed(request, read)


async def _first_page(stores: Stores, owner: Owner, order: Order) -> list[Card[Thing]]:
    return (await listings.page(stores, VISITOR, owner, order, limit=PAGE_SIZE)).cards


async def _feed(request: SiteRequest, read: Callable[[], Awaitable[Channel]]) -> Reply[Any]:
    frame = request.frame

    async def build() -> Page:
        channel = await read()
        titles = await post_titles(frame.stores, VISITOR, channel.cards)
        site = await sitewide.cached(frame.stores)
        body = write(channel, titles, site_name=site.name, origin=frame.origin, here=frame.here)
        return documents.document(body, channel.cards, channel.community)

    return await documents.serve(request, _RSS, build)


ROUTES = [of_everything, of_community, of_author, of_commenter, of_thread]
