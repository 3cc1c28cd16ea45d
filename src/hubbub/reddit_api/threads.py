"""Comment trees, and the stubs that PRAW's `replace_more` follows."""

from collections.abc import Iterator
from typing import Any

from hubbub.features.access.overlay import marks_of
from hubbub.features.access.viewer import Viewer
from hubbub.features.moderation.dossiers import dossiers_of
from hubbub.features.things.models import Ref
from hubbub.features.things.queries import post_id_of
from hubbub.features.threads import queries
from hubbub.features.threads.cursors import cursor_for
from hubbub.features.threads.nodes import CommentSort
from hubbub.features.threads.queries import DEPTH, LIMIT, MAX_LIMIT, Slice
from hubbub.features.threads.walk import Stub
from hubbub.infra.stores import Stores
from hubbub.reddit_api import names
from hubbub.reddit_api.calls import Calls
from hubbub.reddit_api.requests import BotRequest, encode
from hubbub.reddit_api.shapes import LISTING_START, Setting, listing_end, render
from hubbub.web.pages import Page, Part
from hubbub.web.replies import Reply

CALLS = Calls()
MAX_CONTEXT = 8
# PRAW has no cursor, so stubs list every hidden direct reply. It sends a stub's ids back in one form,
# so a cut that hides more than this gets several stubs.
STUB_IDS = 10_000
# Past this many, one more stub stands for all the rest. Its only child is no comment, but a cursor.
MOST_LISTED = 20_000
REST = "rest_"
# How many of a stub's ids one answer takes. The rest of its budget goes to their replies.
CHILDREN_AT_ONCE = 200

_REPLIES_END = b'],"after":null,"before":null}}'
_SORTS: dict[str, CommentSort] = {
    **dict.fromkeys(("confidence", "best", "qa", "q&a", "random"), "best"),
    **dict.fromkeys(("new", "live"), "new"),
    "top": "top",
    "old": "old",
    "controversial": "controversial",
}
_THREADS = [
    f"{home}/comments/{{post}}{rest}"
    for home in ("", "/r/{sr}", "/u/{name}")
    for rest in ("", "/{slug}", "/{slug}/{comment}")
]


@CALLS.get(*_THREADS, needs="read")
async def thread(request: BotRequest) -> Reply[Any]:
    stores, origin, post_id = request.stores, request.origin, names.bare_id(request.text("post"))
    slug = request.text("slug")  # Where our own pages have the comment.
    named = request.text("comment") or (slug if slug.startswith("c_") and "_" in request.text("post") else "")
    options: dict[str, Any] = {
        "root": names.bare_id(named) if named else None,
        "sort": request.choice("sort", _SORTS, "confidence"),
        "limit": request.clamped("limit", LIMIT, 1, MAX_LIMIT),
        "depth": request.clamped("depth", DEPTH, 1, DEPTH),
        "context": request.clamped("context", 0, 0, MAX_CONTEXT),
    }

    async def build(viewer: Viewer) -> Page:
        found = await queries.thread(stores, viewer, post_id, stub_size=MOST_LISTED, **options)
        setting, post = await _setting(stores, viewer, origin, found), found.post
        parts: list[Part] = [b"[" + LISTING_START, post, setting.ending(post) + listing_end(1) + b","]
        return Page([*parts, *_nested(found, setting), b"]"], render, found.withheld, post.community, post_id)

    return await request.page(build)


@CALLS.get("/api/morechildren", needs="read")
@CALLS.post("/api/morechildren", needs="read")
async def more(request: BotRequest) -> Reply[Any]:
    """Flat, with parents before their replies."""
    stores, viewer = request.stores, await request.viewer()
    post_id = post_id_of(names.public_id(request.required("link_id")))
    children = request.items("children", STUB_IDS)
    found = await queries.more(
        stores,
        viewer,
        post_id,
        children=[names.bare_id(child) for child in children if not child.startswith(REST)],
        after=next((child.removeprefix(REST) for child in children if child.startswith(REST)), None),
        sort=request.choice("sort", _SORTS, "confidence"),
        limit=MAX_LIMIT,
        stub_size=MOST_LISTED,
        most_children=CHILDREN_AT_ONCE,
    )
    setting = await _setting(stores, viewer, request.origin, found)
    page = Page([card for card, _ in found.comments], render)
    rendered = page.for_viewer(viewer, await marks_of(stores, viewer, page.scope))
    shown = [card.thing for card, _ in found.comments]
    things = [start + setting.in_tree(c, c.depth) + b'""}}' for start, c in zip(rendered, shown, strict=True)]
    depths = {comment.id: comment.depth + 1 for comment in shown}
    for stub in found.stubs.values():
        things += _stubs(post_id, stub, depths.get(stub.parent, shown[0].depth if shown else 0))
    return request.reply(b'{"json":{"errors":[],"data":{"things":[%s]}}}' % b",".join(things))


async def _setting(stores: Stores, viewer: Viewer, origin: str, found: Slice) -> Setting:
    dossiers = await dossiers_of(stores, viewer, [found.post, *(card for card, _ in found.comments)])
    return Setting(viewer, origin, {found.post.thing.id: found.post}, dossiers)


def _nested(found: Slice, setting: Setting) -> list[Part]:
    post_id, parts, text = found.post.thing.id, list[Part](), [LISTING_START]
    path = [0]  # The comments whose replies are open, below the thread itself.
    is_first = True

    def close_down_to(levels: int) -> None:
        nonlocal is_first
        while len(path) > levels:
            stub = found.stubs.get(path.pop())
            if stub:
                text.append((b"" if is_first else b",") + b",".join(_stubs(post_id, stub, len(path))))
            text.append(_REPLIES_END + (b"}}" if path else b""))
            is_first = False

    next_levels = [level for _, level in found.comments[1:]] + [0]
    for (card, level), next_level in zip(found.comments, next_levels, strict=False):
        close_down_to(level + 1)
        parts += (b"".join(text) + (b"" if is_first else b","), card)
        is_first = next_level > level or card.thing.id in found.stubs
        text[:] = setting.in_tree(card.thing, level), LISTING_START if is_first else b'""}}'
        if is_first:
            path.append(card.thing.id)
    close_down_to(0)
    return [*parts, b"".join(text)]


def _stubs(post_id: int, stub: Stub, depth: int) -> Iterator[bytes]:
    """PRAW refuses a stub that is named after a comment that it has, so each takes its first child's name."""
    parent = names.fullname_of(Ref(post_id, stub.parent))
    below = max(stub.count - len(stub.children), 0)
    ids = stub.children
    groups = [ids[start : start + STUB_IDS] for start in range(0, len(ids), STUB_IDS)]
    if stub.after:
        groups.append([REST + cursor_for(stub.after)])
    for group in groups:
        count = len(group) + (below - bool(stub.after) if group is groups[-1] else 0)
        data = {"count": count, "name": f"t1_{group[0]}", "id": group[0], "parent_id": parent, "depth": depth}
        yield encode({"kind": "more", "data": data | {"children": group}})
