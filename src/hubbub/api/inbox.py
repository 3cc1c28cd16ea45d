"""The inbox."""

from datetime import datetime
from typing import Annotated

from litestar import delete, get, post, put
from litestar.params import FromPath, FromQuery, JSONBody
from msgspec import Meta, Struct

from hubbub.api.requests import After, ApiRequest, Limit
from hubbub.api.shapes import CommentOut, PostOut, thing_out
from hubbub.core.errors import Invalid
from hubbub.core.ids import from_base36, to_base36
from hubbub.features.access.overlay import Marks, Scope, marks_of
from hubbub.features.inbox import actions, queries
from hubbub.features.inbox.models import Entry
from hubbub.features.listings.models import PAGE_SIZE
from hubbub.web.replies import Reply

MAX_IDS = 1000
MUTE = "/v1/inbox/mutes/{id:str}"


class NoticeOut(Struct):
    """`kind` is `reply`, `mention`, `follow`, `follow_request`, `follow_approved`, `join_request`, `removal`,
    `ban`, `membership`, `automod` or `modmail`. `thing` is the post or comment that it is about."""

    id: str
    kind: str
    created_at: datetime
    is_read: bool
    subject: str
    body: str
    body_html: str
    link: str | None
    actor: str | None
    community: str | None
    post_title: str | None
    muted: bool
    thing: PostOut | CommentOut | None


class InboxOut(Struct):
    items: list[NoticeOut]
    unread: int
    after: str | None


class ReadNotices(Struct, forbid_unknown_fields=True):
    """With no `ids`, all of them."""

    ids: Annotated[list[str], Meta(max_length=MAX_IDS)] | None = None


class UnreadCount(Struct):
    unread: int


def _notice_out(entry: Entry, marks: Marks) -> NoticeOut:
    card = entry.card
    return NoticeOut(
        to_base36(entry.id),
        entry.kind,
        entry.created_at,
        entry.is_read,
        entry.subject,
        entry.text,
        entry.text_html,
        entry.link,
        entry.actor,
        entry.community,
        entry.post_title,
        entry.muted,
        thing_out(card, marks.get(card.thing.id, 0)) if card else None,
    )


@get("/v1/inbox", summary="Your notices, newest first. Reading them marks nothing as read")
async def inbox(
    request: ApiRequest, unread: FromQuery[bool] = False, limit: Limit = PAGE_SIZE, after: After = None
) -> Reply[InboxOut]:
    stores, viewer = request.stores, await request.member()
    found = await queries.page(stores, viewer, limit=limit, after=after, unread_only=unread)
    posts = {entry.card.thing.post_id for entry in found.entries if entry.card}
    marks = await marks_of(stores, viewer, Scope(list(posts), with_comments=True))
    return request.reply(InboxOut([_notice_out(e, marks) for e in found.entries], found.unread, found.after))


@post("/v1/inbox/read", status_code=200, summary="Mark notices as read")
async def mark_read(request: ApiRequest, data: JSONBody[ReadNotices | None] = None) -> Reply[UnreadCount]:
    viewer, ids = await request.member(), None
    if data and data.ids is not None:
        ids = [from_base36(id_) or 0 for id_ in data.ids]
        if not all(ids):
            raise Invalid("ids", "Each id must be the `id` of a notice.")
    return request.reply(UnreadCount(await actions.mark_read(request.stores, viewer, ids)))


@put(MUTE, status_code=204, summary="Stop notices of replies on a post")
async def mute(request: ApiRequest, id: FromPath[str]) -> None:
    await actions.set_muted(request.stores, await request.member(), id, True)


@delete(MUTE, summary="Get notices of replies on a post again")
async def unmute(request: ApiRequest, id: FromPath[str]) -> None:
    await actions.set_muted(request.stores, await request.member(), id, False)


ROUTES = [inbox, mark_read, mute, unmute]
