"""Search."""

from datetime import date
from typing import Annotated, Any

from litestar import get
from litestar.params import FromQuery, QueryParameter
from msgspec import Struct, structs

from hubbub.api.communities import CommunityOut, community_out
from hubbub.api.requests import After, ApiRequest, Limit, encode
from hubbub.api.shapes import CommentOut, PostOut, extended_page, render_in_list
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards.models import Card
from hubbub.features.listings.models import PAGE_SIZE, Window
from hubbub.features.search import excerpts, queries, syntax
from hubbub.features.search.index import Kind
from hubbub.features.search.queries import Search, Sort
from hubbub.features.things.models import Post
from hubbub.infra.stores import Stores
from hubbub.web.pages import Page
from hubbub.web.replies import Reply


class FoundPost(PostOut, kw_only=True, tag="post"):
    """`title_html` and `excerpt_html` are escaped text, with `<mark>` around each match."""

    title_html: str
    excerpt_html: str


class FoundComment(CommentOut, kw_only=True, tag="comment"):
    excerpt_html: str
    permalink: str


class FoundCommunity(CommunityOut):
    excerpt_html: str


class Results(Struct, kw_only=True):
    """Holds the one list that `type` names."""

    posts: list[FoundPost] = []
    comments: list[FoundComment] = []
    communities: list[FoundCommunity] = []
    after: str | None


@get("/v1/search", summary="Search posts, comments or communities")
async def search(
    request: ApiRequest,
    q: Annotated[str, QueryParameter(description='Words and "phrases". A minus before one leaves it out.')],
    kind: Annotated[Kind, QueryParameter(name="type")] = "posts",
    sort: FromQuery[Sort] = "relevance",
    community: FromQuery[str] = "",
    author: FromQuery[str] = "",
    t: FromQuery[Window] = "all",
    before: Annotated[
        date | None, QueryParameter(description="Only what is older than this day, in UTC.")
    ] = None,
    limit: Limit = PAGE_SIZE,
    after: After = None,
) -> Reply[Results]:
    stores, asked = request.stores, Search(syntax.parse(q), kind, sort, community, author, t, before)
    results = _communities if kind == "communities" else _things
    return await request.page(lambda viewer: results(stores, viewer, asked, limit, after), personal=True)


async def _things(stores: Stores, viewer: Viewer, asked: Search, limit: int, after: str | None) -> Page:
    found = await queries.things(stores, viewer, asked, limit=limit, after=after)
    return extended_page(found, asked.kind, [_marked(asked, card) for card in found.cards])


def _marked(asked: Search, card: Card[Any]) -> bytes:
    fields = {"excerpt_html": excerpts.of_thing(asked.query, card)}
    if isinstance(card.thing, Post):
        fields["title_html"] = excerpts.marked(asked.query, card.thing.title)
    else:
        fields["permalink"] = card.permalink
    return encode(fields)[1:-1]


async def _communities(stores: Stores, viewer: Viewer, asked: Search, limit: int, after: str | None) -> Page:
    found, cursor = await queries.places(stores, viewer, asked, limit=limit, after=after)
    shown = [
        FoundCommunity(
            **structs.asdict(community_out(each, joined=each.id in viewer.joined)),
            excerpt_html=excerpts.of_html(asked.query, each.attrs.description_html),
        )
        for each in found
    ]
    return Page([encode({"communities": shown, "after": cursor})], render_in_list)


ROUTES = [search]
