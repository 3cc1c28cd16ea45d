"""Acting on one post or comment. Each form returns to where it was sent from."""

from contextlib import suppress
from typing import Any

from litestar import get, post
from litestar.params import FromPath

from hubbub.core.errors import Invalid, Problem, Unauthorized
from hubbub.features.access import gate
from hubbub.features.access.overlay import SAVED, marks_on
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card
from hubbub.features.inbox.queries import is_muted
from hubbub.features.submit.comments import NewComment, submit_comment
from hubbub.features.things import actions
from hubbub.features.things.bodies import prepare_body
from hubbub.features.things.models import Thing
from hubbub.features.things.queries import locate, with_community
from hubbub.features.votes.actions import vote
from hubbub.site import items
from hubbub.site.forms import Form
from hubbub.site.reading.threads import in_context, thread_path
from hubbub.site.requests import SiteRequest
from hubbub.site.unsent import keep_unsent
from hubbub.web.pages import Page
from hubbub.web.replies import Reply


@post("/do/{id:str}/vote")
async def cast_vote(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    """The button that was pressed is named `up` or `down`. One that was already lit says `undo`."""
    viewer, form = await request.member(), await request.read_form()
    pressed = [name for name in ("up", "down") if name in form.typed]
    if len(pressed) != 1:
        raise Invalid("up", "Vote either up or down.")
    direction = 0 if form.text(pressed[0]) == "undo" else 1 if pressed == ["up"] else -1
    await vote(request.stores, viewer, id, direction, await request.network())
    return request.redirect(request.back(form, f"/go/{id}", anchor=id))


@get("/do/{id:str}")
async def menu(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    viewer = await request.viewer()
    card = await _open(request, viewer, id)
    ref = card.thing.ref
    marks = await marks_on(request.stores, viewer, *ref)
    is_own = card.thing.author_id == viewer.id
    return await request.render(
        "posting/item_menu.html",
        viewer,
        saved=bool(marks & SAVED),
        hidden=bool(viewer.filters and ref.post_id in viewer.filters.posts),
        may_moderate=gate.moderates(viewer, card.community.id),
        is_own=is_own,
        muted=is_own and await is_muted(request.stores, viewer, ref.post_id),
        **_about(request, id, card),
    )


@get("/do/{id:str}/reply")
async def reply_form(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    viewer = await request.member()
    card = await _open(request, viewer, id)
    gate.enforce(gate.refusal_to_reply(viewer, card.thing, card.community, locked=card.thing.attrs.locked))
    return await request.render("posting/write.html", viewer, action="reply", **_about(request, id, card))


@post("/do/{id:str}/reply")
async def reply(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    stores, form = request.stores, await request.read_form()
    try:
        viewer = await request.member()
        parent = (await _open(request, viewer, id)).thing.ref
        ref = await submit_comment(
            stores, viewer, parent.post_id, NewComment(form.text("body"), id), form.key
        )
    except Problem as problem:
        return await _refuse(request, id, "reply", form, problem)
    card = await cards.open_one(stores, viewer, ref, anew=True)
    if request.from_script:
        return await _fragment(request, viewer, card)
    if parent.comment_id:  # Its parent need not be on the thread's first page.
        return request.redirect(in_context(card.permalink, ref.public_id))
    return request.redirect(f"{thread_path(card.community, ref.post_id)}#{ref.public_id}")


@get("/do/{id:str}/edit")
async def edit_form(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    viewer = await request.member()
    card = await _open(request, viewer, id)
    gate.enforce(gate.refusal_to_edit(viewer, card.thing, card.community))
    return await request.render(
        "posting/write.html", viewer, action="edit", body=card.thing.body, **_about(request, id, card)
    )


@post("/do/{id:str}/edit")
async def edit(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    form = await request.read_form()
    try:
        viewer = await request.member()
        await actions.edit(request.stores, viewer, await locate(request.stores.db, id), form.text("body"))
    except Problem as problem:
        return await _refuse(request, id, "edit", form, problem)
    if request.from_script:
        return await _fragment(request, viewer, await _open(request, viewer, id))
    return request.redirect(request.next(form, f"/go/{id}"))


@get("/do/{id:str}/delete")
async def delete_form(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    viewer = await request.member()
    card = await _open(request, viewer, id)
    gate.enforce(gate.refusal_to_delete(viewer, card.thing, card.community))
    return await request.render("posting/delete.html", viewer, **_about(request, id, card))


@post("/do/{id:str}/delete")
async def delete(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    stores, viewer, form = request.stores, await request.member(), await request.read_form()
    ref = await locate(stores.db, id)
    await actions.delete(stores, viewer, ref)
    address = request.next(form, "")
    if address and ref.public_id not in address.partition("#")[0]:
        return request.redirect(address)
    # It was deleted from its own page, which is gone with it.
    thing, community = await with_community(stores.db, ref)
    if not gate.can_read(viewer, community):
        return request.redirect("/")
    return request.redirect(thread_path(community, thing.post_id) if ref.comment_id else community.path)


@post("/preview")
async def preview(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.member(), await request.read_form()
    _, html = await prepare_body(form.text("body"), of_comment=False)
    if request.from_script:
        return request.html(html.encode())
    return await request.render("posting/preview.html", viewer, html=html)


async def _open(request: SiteRequest, viewer: Viewer, public_id: str) -> Card[Thing]:
    ref = await locate(request.stores.db, public_id)
    return await cards.open_one(request.stores, viewer, ref, anew=True)


def _about(
    request: SiteRequest, id: str, card: Card[Thing] | None, form: Form | None = None
) -> dict[str, Any]:
    """What the pages about one item share: the item itself, and the way back."""
    back = request.back(form, "")
    if not back or back.startswith("/do/"):
        back = in_context(card.permalink, id) if card else "/"
    return {
        "id": id,
        "card": card,
        "noun": "comment" if id.startswith("c") else "post",
        "back": f"{back.partition('#')[0]}#{id}",
        "slots": {"item": [card] if card else []},
    }


async def _refuse(request: SiteRequest, id: str, action: str, form: Form, problem: Problem) -> Reply[Any]:
    """What was typed is kept, even if the item has gone meanwhile."""
    if request.from_script:
        raise problem
    if isinstance(problem, Unauthorized):
        return await keep_unsent(request, form, problem)
    viewer, card = await request.member(), None
    with suppress(Problem):
        card = await _open(request, viewer, id)
    return await request.refuse(
        form, problem, "posting/write.html", viewer, action=action, **_about(request, id, card, form)
    )


async def _fragment(request: SiteRequest, viewer: Viewer, card: Card[Thing]) -> Reply[Any]:
    start, end = (items.comment_start(card), items.COMMENT_END) if card.thing.ref.comment_id else ("", "")
    return await request.show(Page([start.encode(), card, end.encode()], items.in_thread), viewer)


ROUTES = [cast_vote, menu, reply_form, reply, edit_form, edit, delete_form, delete, preview]
