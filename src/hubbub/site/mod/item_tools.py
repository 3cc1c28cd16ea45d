"""Reporting an item, and the page with every tool for one item."""

from typing import Any, Literal

from litestar import get, post
from litestar.params import FromPath

from hubbub.core.errors import NotFound
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.membership.flair import Choice, offer
from hubbub.features.moderation import marks, pins, queue, reports
from hubbub.features.things.models import Post
from hubbub.features.things.queries import locate
from hubbub.site.forms import Form
from hubbub.site.mod.queue import decide_as_asked
from hubbub.site.mod.views import Done, View, show, submit
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply

REPORT = "/do/{id:str}/report"
MODERATE = "/do/{id:str}/moderate"
# No template can have this id.
KEEP_FLAIR = "="


@get(REPORT)
async def report_form(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    return await show(request, _report, id)


@post(REPORT)
async def send_report(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    async def act(viewer: Viewer, form: Form) -> Done:
        new = reports.NewReport(form.text("reason"), form.number("rule"))
        await reports.report(request.stores, viewer, await locate(request.stores.db, id), new)
        return Done("", request.frame.link(sent="1"))

    return await submit(request, act, _report, id)


@get(MODERATE)
async def tools(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    return await show(request, _tools, id)


@post(MODERATE)
async def use_tools(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    async def act(viewer: Viewer, form: Form) -> Done:
        if form.text("do") != "mark":
            return await decide_as_asked(request, viewer, form)
        await marks.mark(request.stores, viewer, await locate(request.stores.db, id), _marks_in(form))
        return Done("Saved.")

    return await submit(request, act, _tools, id)


def _marks_in(form: Form) -> marks.Marks:
    """Only what differs from what the page showed, so that another moderator's change meanwhile stands."""
    wanted: dict[str, Any] = {
        name: form.checked(name)
        for name in ("nsfw", "spoiler", "locked", "pinned")
        if name in form.typed and form.checked(name) != form.checked(f"was_{name}")
    }
    for name, options in (
        ("distinguished", Literal["moderator", "admin", ""]),
        ("suggested_sort", marks.SuggestedSort),
    ):
        if form.text(name) != form.text(f"was_{name}"):
            wanted[name] = form.choice(name, options)
    flair_id, flair_text = form.text("flair_id", KEEP_FLAIR), form.text("flair_text").strip()
    if flair_id != KEEP_FLAIR:
        wanted["flair"] = Choice(flair_id, flair_text)
    elif flair_text:
        wanted["flair"] = Choice(form.text("was_flair_id"), flair_text)
    return marks.Marks(**wanted)


async def _report(request: SiteRequest, viewer: Viewer, id_: str) -> View:
    try:
        card = await cards.open_one(request.stores, viewer, await locate(request.stores.db, id_))
    except NotFound:
        # A report can set off a rule that hides the item before its reporter is thanked.
        if "sent" in request.query_params:
            return View("mod/reported.html", {"back": "/"})
        raise
    back = request.next(default=card.permalink)
    if "sent" in request.query_params:
        return View("mod/reported.html", {"back": back})
    gate.enforce(gate.refusal_to_vote(viewer, card.thing, card.community))
    rules = [(n, rule.title, rule.description) for n, rule in enumerate(card.community.attrs.rules, start=1)]
    return View("mod/report.html", {"card": card, "rules": rules, "back": back})


async def _tools(request: SiteRequest, viewer: Viewer, id_: str) -> View:
    """A post's author gets the few that are theirs."""
    case = await queue.case_of(request.stores, viewer, await locate(request.stores.db, id_))
    thing, community = case.card.thing, case.card.community
    is_own_post = isinstance(thing, Post) and thing.author_id == viewer.id
    gate.enforce((gate.refusal_to_take_part if is_own_post else gate.refusal_to_moderate)(viewer, community))
    above = case.post.thing if case.post else None
    pinned = (
        thing.id in (above.attrs.pinned_comment,)
        if isinstance(above, Post)
        else thing.id in community.attrs.pinned
    )
    context = {
        "case": case,
        "moderates": gate.moderates(viewer, community.id),
        "pinned": pinned,
        "can_pin": pinned or pins.can_pin(thing, community),
        "flairs": [(t.id, t.text) for t in (await offer(request.stores, viewer, community)).post],
        "keep_flair": KEEP_FLAIR,
    }
    return View("mod/item.html", context)


ROUTES = [report_form, send_report, tools, use_tools]
