"""Lists of posts and comments: of the front page, of communities, of domains and of accounts."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, get_args

from hubbub.core.errors import Forbidden, NotFound, Unauthorized
from hubbub.features.access.queries import community_named
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card, CardPage
from hubbub.features.cards.reposts import posts_of_link
from hubbub.features.communities.models import Community
from hubbub.features.feeds import multi
from hubbub.features.feeds.best import best
from hubbub.features.feeds.home import MAX_COMMUNITIES, home
from hubbub.features.listings import arrivals, overview, owners, queries
from hubbub.features.listings.arrivals import Source
from hubbub.features.listings.models import EVERYTHING, HOT, MAX_PAGE_SIZE, NEW, SORTS, Order, Owner, Window
from hubbub.features.membership.directories import communities_among
from hubbub.features.moderation.queue import moderated_by
from hubbub.features.preferences import kept, voted
from hubbub.features.things import store as things
from hubbub.features.things.models import Ref, Thing
from hubbub.features.threads import queries as threads
from hubbub.infra.stores import Stores
from hubbub.reddit_api import names, shapes
from hubbub.reddit_api.calls import Calls
from hubbub.reddit_api.communities import named_listing
from hubbub.reddit_api.errors import unsupported
from hubbub.reddit_api.paging import Paging, window
from hubbub.reddit_api.requests import BotRequest
from hubbub.web.members_only import for_members
from hubbub.web.pages import Page
from hubbub.web.replies import Reply

CALLS = Calls()
WHOLE_SITE = ("all", "popular")
MODERATED = "mod"

Found = CardPage[Thing]
# Takes `limit` and `after`.
Ranked = Callable[..., Awaitable[Found]]

WINDOWS: dict[str, Window] = {each: each for each in get_args(Window)}


async def communities_in(stores: Stores, viewer: Viewer, sr: str) -> list[Community]:
    """Those of `name`, `a+b` or `mod`."""
    if sr.lower() == MODERATED:
        if not viewer.id:
            raise Unauthorized("Log in first.")
        return await moderated_by(stores, viewer)
    if "+" in sr:
        return await multi.communities_named(stores, viewer, sr)
    return [await community_named(stores, viewer, sr)]


@CALLS.get("/r/{sr}", "/r/{sr}/{order}", needs="read")
async def posts(request: BotRequest) -> Reply[Any]:
    return await _of_communities(request, _order(request, "order", "hot"), "posts")


@CALLS.get("/r/{sr}/comments", needs="read")
async def comments(request: BotRequest) -> Reply[Any]:
    return await _of_communities(request, NEW, "comments")


async def _of_communities(request: BotRequest, order: Order, table: arrivals.Table) -> Reply[Any]:
    stores, origin, paging, sr = request.stores, request.origin, Paging.of(request), request.text("sr")
    is_several = "+" in sr or sr.lower() == MODERATED

    async def build(viewer: Viewer) -> Page:
        among = None if sr.lower() in WHOLE_SITE else await communities_in(stores, viewer, sr)
        found = await _among(stores, viewer, among, order, table, paging)
        return await shapes.listing_page(
            stores, viewer, origin, found, among[0] if among and not is_several else None
        )

    return await request.page(build, personal=is_several)


async def _among(
    stores: Stores,
    viewer: Viewer,
    among: list[Community] | None,
    order: Order,
    table: arrivals.Table,
    paging: Paging,
) -> Found:
    """With None, of the whole site."""
    if order == NEW:
        ids = [each.id for each in among or ()]
        return await _newest(
            stores, viewer, Source((table,), None if among is None else "community_id", ids), paging
        )
    if among is None:
        return await _ranked(partial(queries.page, stores, viewer, EVERYTHING, order), paging)
    if len(among) == 1:
        return await _ranked(partial(queries.community_page, stores, viewer, among[0], order), paging)
    return await _ranked(partial(multi.page, stores, viewer, among, order), paging)


@CALLS.get("/", "/{order}", needs="read")
async def front_page(request: BotRequest) -> Reply[Any]:
    stores, order, paging = request.stores, _order(request, "order", "hot"), Paging.of(request)

    async def find(viewer: Viewer) -> Found:
        if order == HOT:
            return await _ranked(partial(home, stores, viewer), paging)
        joined = await communities_among(stores, viewer, viewer.joined[:MAX_COMMUNITIES])
        return await _among(stores, viewer, joined or None, order, "posts", paging)

    return await serve_listing(request, find, personal=True)


@CALLS.get("/best", needs="read")
async def best_posts(request: BotRequest) -> Reply[Any]:
    stores, paging = request.stores, Paging.of(request)

    async def page(viewer: Viewer, *, limit: int, after: str | None) -> Found:
        return (await best(stores, viewer, limit=limit, after=after)).page

    return await serve_listing(request, lambda viewer: _ranked(partial(page, viewer), paging), personal=True)


@CALLS.get("/domain/{host}", "/domain/{host}/{order}", needs="read")
async def of_domain(request: BotRequest) -> Reply[Any]:
    stores, order, paging = request.stores, _order(request, "order", "hot"), Paging.of(request)
    owner = owners.of_domain(request.text("host"))
    return await serve_listing(
        request, lambda viewer: _ranked(partial(queries.page, stores, viewer, owner, order), paging)
    )


@CALLS.get("/user/{name}", "/user/{name}/overview", "/u/{name}", needs="history")
async def everything_by(request: BotRequest) -> Reply[Any]:
    return await _history(request, ("posts", "comments"))


@CALLS.get("/user/{name}/submitted", "/u/{name}/submitted", needs="history")
async def posts_by(request: BotRequest) -> Reply[Any]:
    return await _history(request, ("posts",))


@CALLS.get("/user/{name}/comments", "/u/{name}/comments", needs="history")
async def comments_by(request: BotRequest) -> Reply[Any]:
    return await _history(request, ("comments",))


async def _history(request: BotRequest, tables: tuple[arrivals.Table, ...]) -> Reply[Any]:
    stores, name = request.stores, request.text("name")
    order, paging = _order(request, "sort", "new"), Paging.of(request)

    async def find(viewer: Viewer) -> Found:
        account_id = (await accounts.by_name(stores.db, name)).id
        if order == NEW:
            return await _newest(stores, viewer, Source(tables, "author_id", [account_id]), paging)
        if len(tables) > 1:
            return await walked(partial(overview.page, stores, viewer, account_id, order), paging)
        owner = Owner("author" if tables == ("posts",) else "commenter", account_id)
        return await _ranked(partial(queries.page, stores, viewer, owner, order), paging)

    return await serve_listing(request, find)


def _private_list(which: str, page: Ranked) -> None:
    @CALLS.get(f"/user/{{name}}/{which}", needs="history")
    async def private_list(request: BotRequest) -> Reply[Any]:
        stores, origin, paging, name = (
            request.stores,
            request.origin,
            Paging.of(request),
            request.text("name"),
        )
        if request.text("type") or request.text("sr"):
            raise unsupported(
                f"filters on what an account has {which}", "type" if request.text("type") else "sr"
            )

        async def build(viewer: Viewer) -> Page:
            if name.lower() != viewer.name.lower():
                raise Forbidden(f"Only its owner sees what an account has {which}.")
            found = await walked(partial(page, stores, viewer), paging)
            return await shapes.listing_page(stores, viewer, origin, found)

        return await request.page(for_members(build), personal=True)


_private_list("saved", kept.saved)
_private_list("hidden", kept.hidden)
_private_list("upvoted", partial(voted.posts, direction=1))
_private_list("downvoted", partial(voted.posts, direction=-1))


@CALLS.get("/api/info", needs="read")
async def info(request: BotRequest) -> object:
    """What is unknown, or hidden from the caller, is left out."""
    stores, viewer = request.stores, await request.viewer()
    asked = request.items("id", MAX_PAGE_SIZE)
    shown: list[Card[Thing]] = []
    if url := request.text("url"):
        shown += await posts_of_link(stores, viewer, url, MAX_PAGE_SIZE)
    comment_ids = [id_ for name in asked if (id_ := names.id_in(names.COMMENT, name))]
    post_of = await things.posts_of_comments(stores.db, comment_ids)
    refs = [
        Ref(post_id, comment_id)
        for name in asked
        for comment_id in [names.id_in(names.COMMENT, name) or 0]
        if (post_id := post_of.get(comment_id) or names.id_in(names.POST, name))
    ]
    shown += await cards.opened(stores, viewer, refs)
    if not shown and len(refs) == 1 and refs[0].comment_id:
        shown += await _placeholder_of(stores, viewer, refs[0])
    return await named_listing(request, viewer, await shapes.whole_items(request, viewer, shown))


async def _placeholder_of(stores: Stores, viewer: Viewer, ref: Ref) -> list[Card[Thing]]:
    """PRAW loads a comment's parent alone, and fails without it. So one that is gone shows as in its thread."""
    try:
        found = await threads.thread(stores, viewer, ref.post_id, root=ref.comment_id, limit=1, depth=1)
    except NotFound:
        return []
    return [card for card, _ in found.comments if card.thing.id == ref.comment_id]


async def walked(page: Ranked, paging: Paging) -> Found:
    """For a list that cannot start from an item."""
    withheld: list[Card[Thing]] = []

    async def read(limit: int, after: str | None) -> tuple[list[Card[Thing]], str | None]:
        found = await page(limit=limit, after=after)
        withheld.extend(found.withheld)
        return found.cards, found.after

    return CardPage(*await window(read, shapes.name_of, paging), withheld)


async def _ranked(page: Ranked, paging: Paging) -> Found:
    if paging.before:
        return await walked(page, paging)
    return await page(limit=paging.limit, after=_cursor(paging.after))


async def _newest(stores: Stores, viewer: Viewer, source: Source, paging: Paging) -> Found:
    if paging.before:
        return await arrivals.since(
            stores, viewer, source, names.public_id(paging.before), limit=paging.limit
        )
    return await arrivals.page(stores, viewer, source, limit=paging.limit, after=_cursor(paging.after))


def _cursor(after: str | None) -> str | None:
    return names.public_id(after) if after and after.startswith(("t1_", "t3_")) else after


def _order(request: BotRequest, field: str, default: str) -> Order:
    sort = request.choice(field, {each: each for each in SORTS}, default)
    return Order.of(sort, request.choice("t", WINDOWS, "all"))


async def serve_listing(
    request: BotRequest, find: Callable[[Viewer], Awaitable[Found]], *, personal: bool = False
) -> Reply[Any]:
    stores, origin = request.stores, request.origin

    async def build(viewer: Viewer) -> Page:
        return await shapes.listing_page(stores, viewer, origin, await find(viewer))

    return await request.page(build, personal=personal)
