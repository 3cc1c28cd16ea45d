"""The search page."""

from datetime import date
from functools import lru_cache
from typing import Annotated, Any

from litestar import get
from litestar.params import FromQuery, QueryParameter
from minijinja import safe

from hubbub.core.errors import Invalid, NotFound
from hubbub.features.access.viewer import Viewer
from hubbub.features.listings.models import PAGE_SIZE, Window
from hubbub.features.search import excerpts, queries, syntax
from hubbub.features.search.index import KEYS, Kind
from hubbub.features.search.queries import SORTS, Search, Sort
from hubbub.site.areas import Link
from hubbub.site.blanks import join_button
from hubbub.site.forms import Form
from hubbub.site.frame import Frame
from hubbub.site.post_titles import post_titles
from hubbub.site.reading import search_results
from hubbub.site.requests import SiteRequest
from hubbub.site.templating import render
from hubbub.web.pages import Page
from hubbub.web.replies import Reply


@get("/search")
async def search(
    request: SiteRequest,
    q: FromQuery[str] = "",
    kind: Annotated[Kind, QueryParameter(name="type")] = "posts",
    sort: FromQuery[Sort] = "relevance",
    community: FromQuery[str] = "",
    author: FromQuery[str] = "",
    t: FromQuery[Window] = "all",
    before: FromQuery[str] = "",
    after: FromQuery[str | None] = None,
) -> Reply[Any]:
    frame = request.frame
    controls: dict[str, Any] = {
        "kinds": [Link(k.title(), frame.link(type=k, after=None), k == kind) for k in KEYS],
        "sorts": [Link(s.title(), frame.link(sort=s, after=None), s == sort) for s in SORTS],
        "q": q,
        "kind": kind,
        "title": f"{q.strip()} · Search" if q.strip() else "Search",
        "options": safe(_options(kind, sort, community, author, t, before)),
    }

    def asked() -> Search:
        if kind == "communities":  # The filters stay in the address, for the way back to the other tabs.
            return Search(syntax.parse(q), kind, sort)
        return Search(syntax.parse(q), kind, sort, community, author, t, _day(before))

    async def build(viewer: Viewer) -> Page:
        results = _communities if kind == "communities" else _things
        found = await results(frame, viewer, asked(), after) if q.strip() else {}
        return await frame.page("reading/search.html", **controls, **found)

    try:
        if community:
            # An address that the cache knows is refused without this handler, which would tell a private
            # community from a missing one.
            viewer = await request.viewer()
            return await request.show(await build(viewer), viewer)
        return await request.page(build, personal=True)
    except (Invalid, NotFound) as problem:
        viewer, status = await request.viewer(), problem.status.value
        return await request.render(
            "reading/search.html", viewer, status=status, problem=str(problem), **controls
        )


@lru_cache(maxsize=64)
def _options(kind: Kind, sort: Sort, within: str, author: str, t: Window, before: str) -> str:
    """The form's other fields, which are slow to render and nearly always the same."""
    typed = {"kind": kind, "sort": sort, "within": within, "author": author, "t": t, "before": before}
    return render("reading/search_options.html", form=Form(), **typed)


def _day(text: str) -> date | None:
    try:
        return date.fromisoformat(text.strip()) if text.strip() else None
    except ValueError:
        raise Invalid("before", "Write the day as year, month and day: 2024-12-31.") from None


async def _things(frame: Frame, viewer: Viewer, asked: Search, after: str | None) -> dict[str, Any]:
    found = await queries.things(frame.stores, viewer, asked, limit=PAGE_SIZE, after=after)
    titles = await post_titles(frame.stores, viewer, found.cards)
    results = [search_results.result(asked.query, c, titles.get(c.thing.post_id)) for c in found.cards]
    return {
        "count": len(results),
        "slots": {"items": results},
        "next_page": found.after and frame.link(after=found.after),
    }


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
