"""Posts, comments, pages and slices as the API shows them."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, cast

from msgspec import UNSET, Struct, UnsetType

from hubbub.api.requests import encode
from hubbub.core.ids import format_id
from hubbub.features.access.overlay import SAVED, vote_in
from hubbub.features.cards.models import Card, CardPage, CommentCard, PostCard
from hubbub.features.communities.models import Community
from hubbub.features.media.models import media_path
from hubbub.features.things.models import Post, PostKind, State, Thing
from hubbub.features.threads.cursors import cursor_for
from hubbub.features.threads.queries import Slice
from hubbub.web.pages import Page, Part


class MediaOut(Struct):
    id: str
    url: str
    thumbnail_url: str
    content_type: str
    width: int
    height: int
    alt: str


class _ThingOut(Struct, kw_only=True, omit_defaults=True, tag_field="type"):
    """Fields with a default are left out unless they differ from it. `type` tells the kinds apart in mixed lists."""

    id: str
    author: str | None
    score: int | None
    my_vote: int
    state: State
    created_at: datetime
    edited_at: datetime | None
    body: str | UnsetType = UNSET
    body_html: str | UnsetType = UNSET
    author_imported: bool = False
    author_flair: str | None = None
    distinguished: str | None = None
    locked: bool = False
    saved: bool = False
    removal_reason: str = ""


class PostOut(_ThingOut, kw_only=True, tag="post"):
    """Lists leave `body` and `body_html` out. `community` is null for a post on a profile."""

    community: str | None
    kind: PostKind
    title: str
    url: str | None
    media_url: str | None
    media: list[MediaOut]
    num_comments: int
    permalink: str
    flair: str | None = None
    nsfw: bool = False
    spoiler: bool = False
    pinned: bool = False


class CommentOut(_ThingOut, kw_only=True, tag="comment"):
    post_id: str
    parent_id: str | None
    depth: int
    replies: list["CommentOut"]  # Last, so that a rendering can be left open for them.


class PostPage(Struct):
    posts: list[PostOut]
    after: str | None


class CommentPage(Struct):
    comments: list[CommentOut]
    after: str | None


class More(Struct):
    """Pass `children` and `after` to `/comments/more`. `count` is how many comments it hides."""

    parent_id: str | None
    count: int
    children: list[str]
    after: str | None


class SliceOut(Struct):
    comments: list[CommentOut]
    more: list[More]


def thing_out(card: Card[Thing], marks: int, *, with_body: bool = True) -> PostOut | CommentOut:
    thing, author, attrs = card.thing, card.author, card.thing.attrs
    shared: dict[str, Any] = {
        "id": thing.ref.public_id,
        "author": author and author.name,
        "score": None if card.score_hidden else thing.score,
        "my_vote": vote_in(marks),
        "state": thing.state,
        "created_at": thing.created_at,
        "edited_at": thing.edited_at,
        "body": thing.body if with_body else UNSET,
        "body_html": thing.body_html if with_body else UNSET,
        "author_imported": author is not None and author.state == "imported",
        "author_flair": attrs.author_flair and attrs.author_flair.text,
        "distinguished": attrs.distinguished,
        "locked": attrs.locked,
        "saved": bool(marks & SAVED),
        "removal_reason": attrs.removal_reason if thing.state == "removed" else "",
    }
    if isinstance(thing, Post):
        return _post_out(cast("PostCard", card), shared)
    return CommentOut(
        post_id=format_id("p", thing.post_id),
        parent_id=format_id("c", thing.parent_id) if thing.parent_id else None,
        depth=thing.depth,
        replies=[],
        **shared,
    )


def _post_out(card: PostCard, shared: dict[str, Any]) -> PostOut:
    post, community = card.thing, card.community
    media = [
        MediaOut(
            format_id("m", m.id),
            media_path(m.id),
            media_path(m.id, "thumb"),
            m.content_type,
            m.width,
            m.height,
            m.alt,
        )
        for m in post.attrs.media
    ]
    return PostOut(
        community=None if community.is_profile else community.name,
        kind=post.kind,
        title=post.title,
        url=post.url,
        media_url=media[0].url if media else None,
        media=media,
        num_comments=post.num_comments,
        permalink=card.permalink,
        flair=post.attrs.flair.text if post.attrs.flair else None,
        nsfw=post.attrs.nsfw or community.attrs.nsfw,
        spoiler=post.attrs.spoiler,
        pinned=post.id in community.attrs.pinned,
        **shared,
    )


def render_whole(card: Card[Thing], marks: int) -> bytes:
    return encode(thing_out(card, marks))


def render_in_list(card: Card[Thing], marks: int) -> bytes:
    return encode(thing_out(card, marks, with_body=not isinstance(card.thing, Post)))


def _render_open(card: CommentCard, marks: int) -> bytes:
    return render_whole(card, marks).removesuffix(b"]}")


def list_page(found: CardPage[Thing], name: str = "posts", community: Community | None = None) -> Page:
    parts: list[Part] = [b","] * max(2 * len(found.cards) - 1, 0)
    parts[::2] = found.cards
    parts = [b'{"%s":[' % name.encode(), *parts, b'],"after":%s}' % encode(found.after)]
    return Page(parts, render_in_list, found.withheld, community)


def extended_page(found: CardPage[Thing], name: str, extras: Iterable[bytes]) -> Page:
    """Each item also gets its extra, such as `"why":"..."`, which depends on the request and so is not kept."""
    parts: list[Part] = [b""] * (2 * len(found.cards))
    ends = [b"," + extra + b"}," for extra in extras]
    if ends:
        ends[-1] = ends[-1].removesuffix(b",")
    parts[::2], parts[1::2] = found.cards, ends
    return Page(
        [b'{"%s":[' % name.encode(), *parts, b'],"after":%s}' % encode(found.after)], _render_extendable
    )


def _render_extendable(card: Card[Any], marks: int) -> bytes:
    return render_in_list(card, marks)[:-1]


def slice_page(found: Slice) -> Page:
    parts: list[Part] = [b'{"comments":[']
    open_levels = 0
    for card, level in found.comments:
        if level < open_levels:
            parts.append(b"]}" * (open_levels - level) + b",")
        parts.append(card)
        open_levels = level + 1
    more = [
        More(
            format_id("c", stub.parent) if stub.parent else None,
            stub.count,
            ["c_" + digits for digits in stub.children],
            cursor_for(stub.after) if stub.after else None,
        )
        for stub in found.stubs.values()
    ]
    parts.append(b"]}" * open_levels + b'],"more":%s}' % encode(more))
    return Page(parts, _render_open, found.withheld, found.post.community, found.post.thing.id)
