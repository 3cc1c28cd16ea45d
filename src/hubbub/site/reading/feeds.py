"""The following and best feeds, custom feeds, and lists of several communities."""

from collections.abc import Sequence
from html import escape
from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery

from hubbub.features.access.viewer import Viewer
from hubbub.features.communities.models import Community
from hubbub.features.feeds import multi, signals
from hubbub.features.feeds.best import best
from hubbub.features.feeds.following import following
from hubbub.features.feeds.suggestions import suggestions
from hubbub.features.listings.models import PAGE_SIZE, Window
from hubbub.features.preferences import custom_feeds
from hubbub.features.things.queries import post_id_of
from hubbub.site.blanks import join_button
from hubbub.site.buttons import follow_button
from hubbub.site.frame import Frame
from hubbub.site.lists import list_page
from hubbub.site.reading.sorting import Sorting, sorting_of
from hubbub.site.requests import SiteRequest
from hubbub.web.members_only import for_members
from hubbub.web.pages import Page
from hubbub.web.replies import PRIVATE, Reply

# Whoever follows fewer accounts than this is shown some more.
FEW_FOLLOWS = 5
_WHY = '<span class="hint"><span class="unseen">Why you see this: </span>{}</span>'


@get("/following")
async def following_feed(request: SiteRequest, after: FromQuery[str | None] = None) -> Reply[Any]:
    frame = request.frame

    async def build(viewer: Viewer) -> Page:
        found = await following(frame.stores, viewer, limit=PAGE_SIZE, after=after)
        is_new = not after and (not found.cards or len(viewer.following) < FEW_FOLLOWS)
        context = await _suggested(frame, viewer) if is_new else {"slots": {}}
        context["slots"]["name"] = [escape(viewer.name).encode()]
        return await list_page(
            frame,
            viewer,
            found,
            "reading/feed_following.html",
            recurs=True,
            title="Following",
            follows=bool(viewer.following),
            **context,
        )

    return await request.page(for_members(build), personal=True)


@get("/best")
async def best_feed(request: SiteRequest, after: FromQuery[str | None] = None) -> Reply[Any]:
    frame = request.frame

    async def build(viewer: Viewer) -> Page:
        found, reasons = await best(frame.stores, viewer, limit=PAGE_SIZE, after=after)
        why = {card.thing.id: reason for card, reason in zip(found.cards, reasons, strict=True)}
        is_new = not after and not (found.cards and viewer.joined)
        return await list_page(
            frame,
            viewer,
            found,
            "reading/feed_best.html",
            below=lambda card: _WHY.format(escape(why[card.thing.id])),
            recurs=True,
            title="Best for you",
            personalised=viewer.attrs.personalised,
            **(await _suggested(frame, viewer) if is_new else {}),
        )

    return await request.page(build, personal=True)


@post("/do/{id:str}/click")
async def click(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    await signals.click(request.stores, await request.member(), post_id_of(id))
    return Reply(204, [PRIVATE])


async def several_communities(
    request: SiteRequest, names: str, sorting: Sorting, after: str | None
) -> Reply[Any]:
    """The page at `/r/a+b/`."""
    frame = request.frame

    async def build(viewer: Viewer) -> Page:
        communities = await multi.communities_named(frame.stores, viewer, names)
        joined = "+".join(community.name for community in communities)
        title = " + ".join(f"r/{community.name}" for community in communities[:3])
        title += f" and {len(communities) - 3} more" if len(communities) > 3 else ""
        return await _merged(frame, viewer, communities, sorting, after, f"/r/{joined}/", title=title)

    return await request.page(build, personal=True)


@get(["/f/{name:str}", "/f/{name:str}/{sort:str}"])
async def custom_feed(
    request: SiteRequest,
    name: FromPath[str],
    sort: FromQuery[str] = "hot",
    t: FromQuery[Window] = "all",
    after: FromQuery[str | None] = None,
) -> Reply[Any]:
    frame, sorting = request.frame, sorting_of(sort, t)

    async def build(viewer: Viewer) -> Page:
        key, communities = await custom_feeds.named(frame.stores, viewer, name)
        return await _merged(
            frame, viewer, communities, sorting, after, f"/f/{key}/", title=f"f/{key}", feed=key
        )

    return await request.page(for_members(build), personal=True)


async def _merged(
    frame: Frame,
    viewer: Viewer,
    communities: Sequence[Community],
    sorting: Sorting,
    after: str | None,
    path: str,
    **context: Any,
) -> Page:
    found = await multi.page(frame.stores, viewer, communities, sorting.order, limit=PAGE_SIZE, after=after)
    context |= sorting.controls(path, path)
    return await list_page(
        frame, viewer, found, "reading/feed_several.html", communities=communities, **context
    )


async def _suggested(frame: Frame, viewer: Viewer) -> dict[str, Any]:
    people, places = await suggestions(frame.stores, viewer)
    slots = {f"u/{account.name}": [follow_button(account)] for account in people}
    slots |= {f"r/{community.name}": [join_button(community)] for community in places}
    return {"people": people, "places": places, "slots": slots}


ROUTES = [following_feed, best_feed, click, custom_feed]
