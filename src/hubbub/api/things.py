"""Writing, reading and voting on single posts and comments."""

from typing import Any

from litestar import delete, get, patch, post, put
from litestar.params import FromPath, JSONBody
from msgspec import Struct

from hubbub.api.requests import JSON, ApiRequest, IdempotencyKey, json_shortcut, with_its_key
from hubbub.api.shapes import CommentOut, PostOut, render_whole, thing_out
from hubbub.features.access.overlay import UPVOTED, marks_on
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card
from hubbub.features.feeds.signals import on_view_of
from hubbub.features.submit.comments import NewComment, submit_comment
from hubbub.features.submit.posts import NewPost, submit_post
from hubbub.features.things import actions
from hubbub.features.things.models import Ref, Thing
from hubbub.features.things.queries import locate, post_id_of
from hubbub.features.votes.actions import vote
from hubbub.web.pages import Page
from hubbub.web.replies import Reply


class Edit(Struct):
    body: str


class Vote(Struct):
    direction: int


class MyVote(Struct):
    my_vote: int


async def item_reply(
    request: ApiRequest, viewer: Viewer, ref: Ref, status: int = 200, *, is_new: bool = False
) -> Reply[Any]:
    """An item as it is after a write. One that is surely new, and no repeat's, has just its author's upvote."""
    card = await cards.open_one(request.stores, viewer, ref, anew=True)
    marks = UPVOTED if is_new else await marks_on(request.stores, viewer, *ref)
    return request.reply(thing_out(card, marks), status)


@post("/v1/communities/{name:str}/posts", summary="Submit a post")
async def submit(
    request: ApiRequest, name: FromPath[str], data: JSONBody[NewPost], key: IdempotencyKey = None
) -> Reply[PostOut]:
    viewer = await request.member()
    ref = await submit_post(request.stores, viewer, name, data, key)
    return await item_reply(request, viewer, ref, 201, is_new=not key)


@post("/v1/posts", summary="Submit a post to your profile")
async def submit_to_profile(
    request: ApiRequest, data: JSONBody[NewPost], key: IdempotencyKey = None
) -> Reply[PostOut]:
    viewer = await request.member()
    ref = await submit_post(request.stores, viewer, None, data, key)
    return await item_reply(request, viewer, ref, 201, is_new=not key)


@post("/v1/posts/{id:str}/comments", summary="Comment on a post, or reply to a comment")
async def comment(
    request: ApiRequest, id: FromPath[str], data: JSONBody[NewComment], key: IdempotencyKey = None
) -> Reply[CommentOut]:
    viewer = await request.member()
    ref = await submit_comment(request.stores, viewer, post_id_of(id), data, key)
    return await item_reply(request, viewer, ref, 201, is_new=not key)


@get("/v1/posts/{id:str}", summary="A post")
async def read_post(request: ApiRequest, id: FromPath[str]) -> Reply[PostOut]:
    stores, post_id = request.stores, post_id_of(id)

    async def build(viewer: Viewer) -> Page:
        withheld: list[Card[Thing]] = []
        card = await cards.open_one(stores, viewer, Ref(post_id), withheld=withheld)
        return Page([card], render_whole, withheld, card.community, post_id, on_view_of(stores, card))

    return await request.page(build)


@get("/v1/things/{id:str}", summary="A post or a comment")
async def read_thing(request: ApiRequest, id: FromPath[str]) -> Reply[PostOut | CommentOut]:
    return await item_reply(request, await request.viewer(), await locate(request.stores.db, id))


@patch("/v1/things/{id:str}", summary="Edit your post or comment")
async def edit(request: ApiRequest, id: FromPath[str], data: JSONBody[Edit]) -> Reply[PostOut | CommentOut]:
    viewer, ref = await request.member(), await locate(request.stores.db, id)
    await actions.edit(request.stores, viewer, ref, data.body)
    return await item_reply(request, viewer, ref)


@delete("/v1/things/{id:str}", summary="Delete your post or comment")
async def withdraw(request: ApiRequest, id: FromPath[str]) -> None:
    await actions.delete(request.stores, await request.member(), await locate(request.stores.db, id))


@put("/v1/things/{id:str}/vote", summary="Vote 1, -1, or 0 to take a vote back")
async def cast_vote(request: ApiRequest, id: FromPath[str], data: JSONBody[Vote]) -> Reply[MyVote]:
    await vote(request.stores, await request.member(), id, data.direction, await request.network())
    return Reply(200, JSON.private_headers, b'{"my_vote":%d}' % data.direction)


ROUTES = [submit, submit_to_profile, comment, read_post, read_thing, edit, withdraw, cast_vote]
SHORTCUTS = [
    json_shortcut("PUT", "/v1/things/{id}/vote", Vote, cast_vote.fn),
    json_shortcut("POST", "/v1/posts/{id}/comments", NewComment, with_its_key(comment.fn)),
    json_shortcut("POST", "/v1/communities/{name}/posts", NewPost, with_its_key(submit.fn)),
]
