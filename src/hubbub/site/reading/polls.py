"""What an open page asks now and then, to say that there is something new. The answers are shared pages."""

from typing import Any

from litestar import get
from litestar.params import FromPath, FromQuery

from hubbub.features.access.queries import community_named
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card
from hubbub.features.listings import queries
from hubbub.features.listings.models import EVERYTHING, NEW, PAGE_SIZE, Owner
from hubbub.features.things.models import Post, Thing
from hubbub.features.things.queries import post_id_of
from hubbub.site.requests import SiteRequest
from hubbub.web.pages import Page
from hubbub.web.replies import Reply

NEWEST_SIFTED = 100


def _nothing(card: Card[Thing], marks: int) -> bytes:
    return b""


def _id_and_time(card: Card[Thing], marks: int) -> bytes:
    return f"{card.thing.ref.public_id} {card.thing.created_at.timestamp():.0f}\n".encode()


def _comment_count(card: Card[Post], marks: int) -> bytes:
    return b"%d" % card.thing.num_comments


@get(["/poll/all", "/poll/r/{name:str}"])
async def newest_posts(request: SiteRequest, name: FromQuery[str | None] = None) -> Reply[Any]:
    stores = request.stores

    async def build(viewer: Viewer) -> Page:
        community = await community_named(stores, viewer, name) if name else None
        owner = Owner("community", community.id) if community else EVERYTHING
        found = await queries.page(stores, viewer, owner, NEW, limit=PAGE_SIZE)
        return Page(found.cards, _id_and_time, found.withheld, community)

    return await request.page(build)


@get("/poll/home")
async def newest_joined(request: SiteRequest) -> Reply[Any]:
    """One shared page of the site's newest posts, of which each member gets those from their communities."""
    stores = request.stores

    async def build(viewer: Viewer) -> Page:
        found = await queries.page(stores, viewer, EVERYTHING, NEW, limit=NEWEST_SIFTED)
        lines = [(card.community.id, _id_and_time(card, 0)) for card in found.cards]

        def of_joined(reader: Viewer) -> bytes:
            joined = set(reader.joined)
            return b"".join(line for community_id, line in lines if community_id in joined)

        # The cards show nothing. They are there so that whoever filters one out gets a page of their own.
        return Page([*found.cards, of_joined], _nothing, found.withheld)

    return await request.page(build)


@get("/poll/post/{id:str}")
async def comment_count(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    stores, post_id = request.stores, post_id_of(id)

    async def build(viewer: Viewer) -> Page:
        card = await cards.thread_head(stores, viewer, post_id, [])
        return Page([_comment_count(card, 0)], _comment_count, (), card.community, post_id)

    return await request.page(build)


ROUTES = [newest_posts, newest_joined, comment_count]
