"""The search page."""

from datetime import date
from typing import Annotated, Any, cast

from litestar import get
from litestar.params import Parameter
from minijinja import safe

from hubbub.core.errors import Invalid, NotFound
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.listings.models import PAGE_SIZE, Window
from hubbub.features.search import excerpts, queries, syntax
from hubbub.features.search.index import KEYS, Kind
from hubbub.features.search.queries import SORTS, Search, Sort
from hubbub.features.things.models import Comment, Post
from hubbub.site.areas import Link
from hubbub.site.blanks import join_button
from hubbub.site.frame import Frame
from hubbub.site.requests import SiteRequest
from hubbub.web.pages import Page
from hubbub.web.replies import Reply


@get("/search")
async def search(
    request: SiteRequest,
    q: str = "",
    kind: Annotated[Kind, Parameter(query="type")] = "posts",
    sort: Sort = "relevance",
    community: str = "",
    author: str = "",
    t: Window = "all",
    before: str = "",
    after: str | None = None,
) -> Reply[Any]:
    frame = request.frame
    typed = {
        "q": q,
        "kind": kind,
        "sort": sort,
        "within": community,
        "author": author,
        "t": t,
        "before": before,
    }
    typed |= {"title": f"{q.strip()} · Search" if q.strip() else "Search"}
    controls: dict[str, Any] = {
        "kinds": [Link(k.title(), frame.link(type=k, after=None), k == kind) for k in KEYS],
        "sorts": [Link(s.title(), frame.link(sort=s, after=None), s == sort) for s in SORTS],
        **typed,
    }
    # The filters stay in the address while communities are shown, for the way back to the other tabs.
    filters = ("", "", "all") if kind == "communities" else (community, author, t)

    def asked() -> Search:
        return Search(syntax.parse(q), kind, sort, *filters, None if kind == "communities" else _day(before))

    async def build(viewer: Viewer) -> Page:
        results = _communities if kind == "communities" else _things
        found = await results(frame, viewer, asked(), after) if q.strip() else {}
        return await frame.page("search.html", **controls, **found)

    try:
        return await request.page(build, personal=True)
    except (Invalid, NotFound) as problem:
        viewer, status = await request.viewer(), problem.status.value
        return await request.render("search.html", viewer, status=status, problem=str(problem), **controls)


def _day(text: str) -> date | None:
    try:
        return date.fromisoformat(text.strip()) if text.strip() else None
    except ValueError:
        raise Invalid("before", "Write the day as year, month and day: 2024-12-31.") from None


async def _things(frame: Frame, viewer: Viewer, asked: Search, after: str | None) -> dict[str, Any]:
    found = await queries.things(frame.stores, viewer, asked, limit=PAGE_SIZE, after=after)
    threads = {(card.thing.post_id, 0) for card in found.cards if isinstance(card.thing, Comment)}
    # Through the gate, since a comment may outlive its post's title.
    posts = await cards.opened(frame.stores, viewer, list(threads)) if threads else []
    titles = {card.thing.id: cast("Post", card.thing).title for card in posts}
    results = []
    for card in found.cards:
        thing, author, community = card.thing, card.author, card.community
        result = {
            "id": thing.ref.public_id,
            "where": None if community.is_profile else community.name,
            "author": author.name if author and author.state != "deleted" else None,
            "created_at": thing.created_at,
            "permalink": card.permalink,
            "score": None if card.score_hidden else thing.score,
            "excerpt": safe(excerpts.of_thing(asked.query, card)),
        }
        if isinstance(thing, Post):
            result |= {
                "title": safe(excerpts.marked(asked.query, thing.title)),
                "comments": thing.num_comments,
                "domain": thing.domain,
                "nsfw": thing.attrs.nsfw or community.attrs.nsfw,
                "spoiler": thing.attrs.spoiler,
                "flair": thing.attrs.flair and thing.attrs.flair.text,
            }
        else:
            result["on"] = titles.get(thing.post_id)
        results.append(result)
    return {"results": results, "next_page": found.after and frame.link(after=found.after)}


async def _communities(frame: Frame, viewer: Viewer, asked: Search, after: str | None) -> dict[str, Any]:
    found, cursor = await queries.places(frame.stores, viewer, asked, limit=PAGE_SIZE, after=after)
    results = [
        {
            "community": each,
            "title": safe(excerpts.marked(asked.query, each.attrs.title or each.name)),
            "excerpt": safe(excerpts.of_html(asked.query, each.attrs.description_html)),
        }
        for each in found
    ]
    slots = {each.name + "/join": [join_button(each)] for each in found}
    return {"results": results, "slots": slots, "next_page": cursor and frame.link(after=cursor)}


ROUTES = [search]
