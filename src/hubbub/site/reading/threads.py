"""A post and its comments."""

from typing import Annotated, Any, get_args

from litestar import get
from litestar.params import FromPath, FromQuery, QueryParameter

from hubbub.core.errors import NotFound
from hubbub.core.ids import format_id, parse_id
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import PostCard
from hubbub.features.communities.models import Community
from hubbub.features.feeds.signals import on_view_of
from hubbub.features.things.queries import locate, post_id_of
from hubbub.features.threads import queries
from hubbub.features.threads.cursors import cursor_for, place_of
from hubbub.features.threads.nodes import CommentSort
from hubbub.features.threads.queries import DEPTH, Slice
from hubbub.features.threads.walk import Stub
from hubbub.site import blanks, items
from hubbub.site.areas import Link
from hubbub.site.formats import counted
from hubbub.site.frame import Frame
from hubbub.site.reading.sidebars import about_community
from hubbub.site.requests import SiteRequest
from hubbub.web.pages import Page, Part
from hubbub.web.replies import Reply

SORTS: tuple[CommentSort, ...] = get_args(CommentSort)
MAX_CONTEXT = 20
CONTEXT_STEP = 3

_THREADS = ("/r/{name:str}/comments/{id:str}", "/u/{name:str}/comments/{id:str}")


@get([*_THREADS, *(path + "/{comment:str}" for path in _THREADS)])
async def thread(
    request: SiteRequest,
    id: FromPath[str],
    comment: FromQuery[str | None] = None,
    sort: FromQuery[CommentSort | None] = None,
    context: Annotated[int, QueryParameter(ge=0, le=MAX_CONTEXT)] = 0,
    after: FromQuery[str | None] = None,
) -> Reply[Any]:
    """The id alone finds the post. With `after`, the page goes on from one of the thread's cuts."""
    frame, stores, post_id = request.frame, request.stores, post_id_of(id)
    root = parse_id("c", comment) if comment and not after else None
    if comment and not after and root is None:
        raise NotFound("comment")

    async def read(viewer: Viewer, order: CommentSort) -> Slice:
        # A link goes on from a cursor, so a cut need not list what it hides.
        if after:
            return await queries.more(stores, viewer, post_id, after=after, sort=order, stub_size=0)
        return await queries.thread(
            stores, viewer, post_id, sort=order, root=root, context=context, stub_size=0
        )

    async def build(viewer: Viewer) -> Page:
        found = await read(viewer, sort or "best")
        post = found.post
        order = sort or next((each for each in SORTS if each == post.thing.attrs.suggested_sort), "best")
        if order != (sort or "best"):
            found = await read(viewer, order)
        about = await about_community(stores, viewer, post.community)
        may_moderate = gate.moderates(viewer, post.community.id)
        is_closed = post.is_placeholder or (post.thing.attrs.locked and not may_moderate)
        about["slots"] |= {
            "post": [post],
            "composer": [_composer(frame, viewer, post, is_closed)],
            "comments": _comments(found, order, root),
        }
        tabs = SORTS if found.comments or found.stubs else ()
        parent = place_of(after).parent if after else root and found.comments[0][0].thing.parent_id
        return await frame.page(
            "reading/thread.html",
            render=items.in_thread,
            withheld=found.withheld,
            thread=post_id,
            on_view=None if after else on_view_of(stores, post),
            post=post.thing,
            title=post.thing.title,
            description=items.excerpt(post.thing),
            canonical=post.permalink,
            og_type="article",
            tabs=[Link(each.title(), frame.link(sort=each, after=None), each == order) for each in tabs],
            is_closed=is_closed,
            is_banned=gate.is_banned(viewer, post.community.id),
            is_part=bool(root or after),
            is_empty=not tabs,
            above=parent and f"{post.permalink}{format_id('c', parent)}/?context={CONTEXT_STEP}#comments",
            **about,
        )

    return await request.page(build)


@get("/go/{id:str}")
async def short_link(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    stores = request.stores
    card = await cards.open_one(stores, await request.viewer(), await locate(stores.db, id))
    return request.redirect(in_context(card.permalink, card.thing.ref.public_id))


def thread_path(community: Community, post_id: int) -> str:
    return f"{community.path}comments/{format_id('p', post_id)}/"


def in_context(permalink: str, public_id: str) -> str:
    return f"{permalink}?context={CONTEXT_STEP}#{public_id}" if public_id.startswith("c") else permalink


def _composer(frame: Frame, viewer: Viewer, post: PostCard, is_closed: bool) -> Part:
    if is_closed:
        return b'<p class="notice warn">This discussion is closed to new comments.</p>'
    if gate.is_banned(viewer, post.community.id):
        return b'<p class="notice bad">You are banned from this community, so you cannot comment.</p>'
    return blanks.comment_form(post.thing.ref.public_id, here=frame.here)


def _comments(found: Slice, sort: CommentSort, root: int | None) -> list[Part]:
    """Nested without recursion: each comment stays open until one at its level or above comes."""
    post, stubs = found.post, dict(found.stubs)
    query = "" if sort == "best" and not post.thing.attrs.suggested_sort else f"sort={sort}"
    parts: list[Part] = []
    path: list[int] = []

    def close_down_to(level: int) -> str:
        html, has_replies = "", False
        while len(path) > level:
            if stub := stubs.pop(path.pop(), None):
                is_deep = len(path) + 1 >= DEPTH and not has_replies
                html += _continue(stub, post, query) if is_deep else _more(stub, query, "reply", "replies")
            html, has_replies = html + items.COMMENT_END, True
        return html

    for card, level in found.comments:
        comment = card.thing
        classes = {
            "op": comment.author_id is not None and comment.author_id == post.thing.author_id,
            "pinned": comment.id == post.thing.attrs.pinned_comment,
            "asked": comment.id == root,
        }
        start = items.comment_start(card, *(name for name, applies in classes.items() if applies))
        parts += ((close_down_to(level) + start).encode(), card)
        path.append(comment.id)
    end = close_down_to(0)
    parts.append(
        (end + "".join(_more(stub, query, "comment", "comments") for stub in stubs.values())).encode()
    )
    return parts


def _more(stub: Stub, query: str, noun: str, plural: str) -> str:
    if stub.start is None:
        return ""
    label = counted(stub.count, f"more {noun}", f"more {plural}")
    return (
        f'<a class=more href="?{query}{query and "&amp;"}after={cursor_for(stub.start)}#comments">{label}</a>'
    )


def _continue(stub: Stub, post: PostCard, query: str) -> str:
    address = f"{post.permalink}{format_id('c', stub.parent)}/{query and '?'}{query}#comments"
    return f'<a class=more href="{address}">Continue this thread ({stub.count:,}) →</a>'


ROUTES = [thread, short_link]
