"""Reports, the queue, what moderators do to items, and the mod log."""

from datetime import datetime
from typing import Literal, cast

from litestar import get, patch, post
from litestar.params import FromPath, FromQuery, JSONBody
from msgspec import Struct

from hubbub.api.requests import After, ApiRequest, IdempotencyKey, Limit
from hubbub.api.shapes import CommentOut, PostOut, thing_out
from hubbub.api.things import item_reply
from hubbub.features.listings.models import PAGE_SIZE
from hubbub.features.moderation import marks, removal, reports
from hubbub.features.moderation.log import read_log
from hubbub.features.moderation.queue import Case, read_queue
from hubbub.features.things.queries import locate
from hubbub.web.replies import Reply


class Reason(Struct):
    reason: str | None = None


class Approval(Reason):
    """With the `revision` that the queue showed, the answer is 409 if the item was edited since."""

    revision: int | None = None


class Bulk(Reason, kw_only=True):
    action: Literal["remove", "approve"]
    ids: list[str]
    revisions: dict[str, int] | None = None


class Failure(Struct):
    id: str
    status: int
    detail: str


class BulkResult(Struct):
    failed: list[Failure]


class Reported(Struct):
    id: str


class ReasonCount(Struct):
    reason: str
    count: int


class QueueItem(Struct):
    """The item is `comment`, under its `post` and `parent`. Where `comment` is null, it is `post`."""

    id: str
    state: str
    revision: int
    reports: int
    reasons: list[ReasonCount]
    held_for: str
    permalink: str
    post: PostOut | None
    parent: CommentOut | None
    comment: CommentOut | None


class QueuePage(Struct):
    items: list[QueueItem]
    after: str | None


class LogItem(Struct):
    id: int
    created_at: datetime
    action: str
    reason: str
    moderator: str | None
    user: str | None
    thing_id: str | None


class LogPage(Struct):
    items: list[LogItem]
    after: str | None


@post("/v1/things/{id:str}/reports", summary="Report a post or comment to its moderators")
async def report(
    request: ApiRequest, id: FromPath[str], data: JSONBody[reports.NewReport], key: IdempotencyKey = None
) -> Reply[Reported]:
    viewer, ref = await request.member(), await locate(request.stores.db, id)
    await reports.report(request.stores, viewer, ref, data, key)
    return request.reply(Reported(ref.public_id), 201)


@patch("/v1/things/{id:str}/marks", summary="Lock, pin, distinguish, flair, or mark as NSFW or a spoiler")
async def mark(
    request: ApiRequest, id: FromPath[str], data: JSONBody[marks.Marks]
) -> Reply[PostOut | CommentOut]:
    viewer, ref = await request.member(), await locate(request.stores.db, id)
    await marks.mark(request.stores, viewer, ref, data)
    return await item_reply(request, viewer, ref)


@post("/v1/mod/things/{id:str}/remove", status_code=200, summary="Remove a post or comment")
async def remove(
    request: ApiRequest, id: FromPath[str], data: JSONBody[Reason | None] = None
) -> Reply[PostOut | CommentOut]:
    viewer, ref = await request.member(), await locate(request.stores.db, id)
    await removal.remove(request.stores, viewer, ref, (data.reason if data else None) or "")
    return await item_reply(request, viewer, ref)


@post("/v1/mod/things/{id:str}/approve", status_code=200, summary="Approve a post or comment")
async def approve(
    request: ApiRequest, id: FromPath[str], data: JSONBody[Approval | None] = None
) -> Reply[PostOut | CommentOut]:
    viewer, ref = await request.member(), await locate(request.stores.db, id)
    data = data or Approval()
    await removal.approve(request.stores, viewer, ref, data.reason or "", data.revision)
    return await item_reply(request, viewer, ref)


@post("/v1/mod/bulk", status_code=200, summary="Remove or approve up to 100 items")
async def bulk(request: ApiRequest, data: JSONBody[Bulk]) -> Reply[BulkResult]:
    failures = await removal.decide_many(
        request.stores, await request.member(), data.action, data.ids, data.reason or "", data.revisions
    )
    return request.reply(BulkResult([Failure(id_, p.status.value, str(p)) for id_, p in failures.items()]))


@get("/v1/mod/communities/{name:str}/queue", summary="Reported and held items, most reported first")
async def queue(
    request: ApiRequest, name: FromPath[str], limit: Limit = PAGE_SIZE, after: After = None
) -> Reply[QueuePage]:
    return await _queue(request, name, limit, after)


@get("/v1/mod/queue", summary="The queue of all your communities")
async def whole_queue(request: ApiRequest, limit: Limit = PAGE_SIZE, after: After = None) -> Reply[QueuePage]:
    return await _queue(request, None, limit, after)


@get("/v1/mod/communities/{name:str}/log", summary="The mod log, newest first")
async def log(
    request: ApiRequest,
    name: FromPath[str],
    action: FromQuery[str] = "",
    moderator: FromQuery[str] = "",
    user: FromQuery[str] = "",
    limit: Limit = PAGE_SIZE,
    after: After = None,
) -> Reply[LogPage]:
    viewer = await request.member()
    lines, cursor = await read_log(
        request.stores, viewer, name, limit=limit, after=after, action=action, moderator=moderator, user=user
    )
    items = [
        LogItem(
            e.id, e.created_at, e.action, e.reason, e.moderator, e.user, e.ref.public_id if e.ref else None
        )
        for e in lines
    ]
    return request.reply(LogPage(items, cursor))


async def _queue(request: ApiRequest, name: str | None, limit: int, after: str | None) -> Reply[QueuePage]:
    cases, cursor = await read_queue(request.stores, await request.member(), name, limit=limit, after=after)
    return request.reply(QueuePage([_queue_item(case) for case in cases], cursor))


def _queue_item(case: Case) -> QueueItem:
    thing = case.card.thing
    is_comment = bool(thing.ref.comment_id)
    post = case.post if is_comment else case.card
    return QueueItem(
        thing.ref.public_id,
        thing.state,
        thing.revision,
        case.reports,
        [ReasonCount(*each) for each in case.reasons],
        case.held_for,
        case.card.permalink,
        cast("PostOut", thing_out(post, 0, with_body=not is_comment)) if post else None,
        cast("CommentOut", thing_out(case.parent, 0)) if case.parent else None,
        cast("CommentOut", thing_out(case.card, 0)) if is_comment else None,
    )


ROUTES = [report, mark, remove, approve, bulk, queue, whole_queue, log]
