"""Conversations with a community's moderators."""

from litestar import get, patch, post
from litestar.params import FromPath, FromQuery, JSONBody
from msgspec import Struct

from hubbub.api.requests import After, ApiRequest, IdempotencyKey, Limit
from hubbub.features.listings.models import PAGE_SIZE
from hubbub.features.moderation import modmail
from hubbub.features.moderation.modmail import Exchange, Mailbox, NewMail
from hubbub.web.replies import Reply

CONVERSATION = "/v1/communities/{name:str}/modmail/{id:str}"


class Answer(Struct):
    body: str


class Filing(Struct):
    is_open: bool


@post("/v1/communities/{name:str}/modmail", summary="Write to a community's moderators")
async def write(
    request: ApiRequest, name: FromPath[str], data: JSONBody[NewMail], key: IdempotencyKey = None
) -> Reply[Exchange]:
    viewer = await request.member()
    id_ = await modmail.write(request.stores, viewer, name, data, key)
    return request.reply(await modmail.read(request.stores, viewer, name, id_), 201)


@get(CONVERSATION, summary="A conversation")
async def read(request: ApiRequest, name: FromPath[str], id: FromPath[str]) -> Reply[Exchange]:
    return request.reply(await modmail.read(request.stores, await request.member(), name, id))


@post(CONVERSATION, summary="Answer in a conversation")
async def answer(
    request: ApiRequest,
    name: FromPath[str],
    id: FromPath[str],
    data: JSONBody[Answer],
    key: IdempotencyKey = None,
) -> Reply[Exchange]:
    viewer = await request.member()
    await modmail.answer(request.stores, viewer, name, id, data.body, key)
    return request.reply(await modmail.read(request.stores, viewer, name, id), 201)


@patch(CONVERSATION, status_code=204, summary="Archive a conversation, or bring it back")
async def file_away(
    request: ApiRequest, name: FromPath[str], id: FromPath[str], data: JSONBody[Filing]
) -> None:
    await modmail.set_open(request.stores, await request.member(), name, id, data.is_open)


@get("/v1/me/modmail", summary="Your conversations with moderators")
async def mine(request: ApiRequest, limit: Limit = PAGE_SIZE, after: After = None) -> Reply[Mailbox]:
    return request.reply(
        await modmail.mailbox(request.stores, await request.member(), None, limit=limit, after=after)
    )


@get(
    "/v1/mod/communities/{name:str}/modmail", summary="A community's conversations, most lately active first"
)
async def of_community(
    request: ApiRequest,
    name: FromPath[str],
    archived: FromQuery[bool] = False,
    limit: Limit = PAGE_SIZE,
    after: After = None,
) -> Reply[Mailbox]:
    viewer = await request.member()
    return request.reply(
        await modmail.mailbox(request.stores, viewer, name, is_open=not archived, limit=limit, after=after)
    )


ROUTES = [write, read, answer, file_away, mine, of_community]
