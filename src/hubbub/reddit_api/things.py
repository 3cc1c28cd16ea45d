"""Replying to, editing, voting on and keeping single posts and comments."""

from msgspec import Raw

from hubbub.core.errors import Invalid, NotFound, Unavailable
from hubbub.core.ids import MAX_ID, to_base36
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.inbox.actions import set_muted
from hubbub.features.moderation.reports import NewReport, report
from hubbub.features.preferences import filters, kept
from hubbub.features.submit.comments import NewComment, submit_comment
from hubbub.features.things import actions
from hubbub.features.things.models import Ref
from hubbub.features.things.queries import post_id_of
from hubbub.features.votes.actions import vote
from hubbub.reddit_api import inbox, names
from hubbub.reddit_api.calls import Calls
from hubbub.reddit_api.errors import NEVER_RETRIED, Refusal
from hubbub.reddit_api.requests import BotRequest
from hubbub.reddit_api.shapes import things_envelope, whole_items

CALLS = Calls()
MAX_HIDDEN_AT_ONCE = 50

# It meets the same refusals as a hidden item, in the same order.
_MISSING = Ref(MAX_ID)
_DIRECTIONS = {"1": 1, "0": 0, "-1": -1}


async def _as_it_is_now(request: BotRequest, viewer: Viewer, ref: Ref) -> object:
    card = await cards.open_one(request.stores, viewer, ref, anew=True)
    return things_envelope([Raw(item) for item in await whole_items(request, viewer, [card])])


@CALLS.post("/api/comment", needs="submit", codes=NEVER_RETRIED)
async def reply(request: BotRequest) -> object:
    viewer, name, text = await request.member(), request.required("thing_id"), request.text("text")
    if notice_id := names.id_in(names.MESSAGE, name):
        return things_envelope([await inbox.answer(request, viewer, notice_id, text)])
    try:
        parent = await request.ref("thing_id")
    except NotFound:
        parent = _MISSING
    try:
        ref = await submit_comment(request.stores, viewer, parent.post_id, NewComment(text, parent.public_id))
    except (NotFound, Invalid) as problem:
        if isinstance(problem, Invalid) and problem.field != "parent_id":
            raise
        code = "DELETED_LINK" if names.id_in(names.POST, name) else "DELETED_COMMENT"
        raise Refusal(code, "No such item. It may have been deleted or removed.", "thing_id") from None
    try:
        return await _as_it_is_now(request, viewer, ref)
    except (Unavailable, NotFound):  # It is stored, so the bot must not hear of a failure.
        link = names.fullname(names.POST, ref.post_id)
        known = {"id": to_base36(ref.id), "name": names.fullname_of(ref), "parent_id": name, "link_id": link}
        return things_envelope([{"kind": names.COMMENT, "data": known | {"body": text, "replies": ""}}])


@CALLS.post("/api/editusertext", needs="edit")
async def edit(request: BotRequest) -> object:
    viewer, ref = await request.member(), await request.ref("thing_id")
    await actions.edit(request.stores, viewer, ref, request.text("text"))
    return await _as_it_is_now(request, viewer, ref)


@CALLS.post("/api/del", needs="edit")
async def withdraw(request: BotRequest) -> object:
    await actions.delete(request.stores, await request.member(), await request.ref())
    return {}


@CALLS.post("/api/vote", needs="vote")
async def cast_vote(request: BotRequest) -> object:
    viewer, item = await request.member(), names.public_id(request.required("id"))
    await vote(request.stores, viewer, item, request.choice("dir", _DIRECTIONS), await request.network())
    return {}


@CALLS.post("/api/save", needs="save")
async def save(request: BotRequest) -> object:
    await kept.save(request.stores, await request.member(), await request.ref())
    return {}


@CALLS.post("/api/unsave", needs="save")
async def unsave(request: BotRequest) -> object:
    await kept.unsave(request.stores, await request.member(), names.public_id(request.required("id")))
    return {}


@CALLS.post("/api/hide", needs="report")
async def hide(request: BotRequest) -> object:
    viewer = await request.member()
    for post_id in _posts_named(request):
        await filters.hide(request.stores, viewer, post_id)
    return {}


@CALLS.post("/api/unhide", needs="report")
async def unhide(request: BotRequest) -> object:
    viewer = await request.member()
    for post_id in _posts_named(request):
        await filters.unhide(request.stores, viewer, post_id)
    return {}


def _posts_named(request: BotRequest) -> list[int]:
    request.required("id")
    return [post_id_of(names.public_id(name)) for name in request.items("id", MAX_HIDDEN_AT_ONCE)]


@CALLS.post("/api/report", needs="report")
async def send_report(request: BotRequest) -> None:
    await report(
        request.stores, await request.member(), await request.ref(), NewReport(request.text("reason"))
    )


@CALLS.post("/api/sendreplies", needs="edit")
async def send_replies(request: BotRequest) -> object:
    viewer, item = await request.member(), names.public_id(request.required("id"))
    await set_muted(request.stores, viewer, item, not request.flag("state"))
    return {}
