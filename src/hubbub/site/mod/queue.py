"""The queue, of one community or of all the viewer's, and the mod log."""

from typing import Any, Literal

from litestar import get, post
from litestar.params import FromPath

from hubbub.core.errors import Conflict, Invalid
from hubbub.core.text import MAX_DIGITS
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.listings.models import PAGE_SIZE
from hubbub.features.moderation import log, queue, removal
from hubbub.site.areas import Tab
from hubbub.site.formats import counted
from hubbub.site.forms import Form
from hubbub.site.mod.views import Done, View, cursor, link_after, show, submit
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply

QUEUES = ["/mod/", "/mod/{name:str}/"]
LOG_LINES = 50


@get(QUEUES)
async def mod_queue(request: SiteRequest) -> Reply[Any]:
    return await show(request, _queue)


@post(QUEUES)
async def decide(request: SiteRequest) -> Reply[Any]:
    return await submit(request, lambda viewer, form: decide_as_asked(request, viewer, form), _queue)


@get("/mod/{name:str}/log")
async def mod_log(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    return await show(request, _log, name)


async def decide_as_asked(request: SiteRequest, viewer: Viewer, form: Form) -> Done:
    """Each item is sent as its id and the revision that the page showed."""
    action = form.choice("do", Literal["remove", "approve"])
    sent = [item.partition(":") for item in form.texts("shown" if form.checked("all") else "item")]
    revisions = {id_: int(n) for id_, _, n in sent if n.isdecimal() and len(n) <= MAX_DIGITS}
    if not revisions:
        raise Invalid("item", "Tick the items to act on first.")
    failures = await removal.decide_many(
        request.stores, viewer, action, list(revisions), form.text("reason"), revisions
    )
    done = f"{action.capitalize()}d {counted(len(revisions) - len(failures), 'item')}."
    if failures:
        why = " ".join(dict.fromkeys(map(str, failures.values())))
        raise Conflict(why if len(revisions) == 1 else f"{done} Not the rest: {why}")
    return Done(done)


async def _queue(request: SiteRequest, viewer: Viewer) -> View:
    stores, name = request.stores, request.path_params.get("name")
    cases, after = await queue.read_queue(stores, viewer, name, limit=PAGE_SIZE, after=cursor(request))
    context = {
        "cases": cases,
        "next_page": link_after(request, after),
        "name": name,
        "mine": [] if name else await queue.moderated_by(stores, viewer),
        "whole_site": not name and gate.is_admin(viewer),
    }
    return View("mod/queue.html", context)


async def _log(request: SiteRequest, viewer: Viewer, name: str) -> View:
    filters = {key: request.query_params.get(key, "") for key in ("action", "moderator", "user")}
    lines, after = await log.read_log(
        request.stores, viewer, name, limit=LOG_LINES, after=cursor(request), **filters
    )
    context = {
        "lines": [(line, line.ref and line.ref.public_id) for line in lines],
        "filters": filters,
        "actions": log.ACTIONS,
        "choices": [("", "Any"), *((key, key.replace("_", " ").capitalize()) for key in log.ACTIONS)],
        "next_page": link_after(request, after),
    }
    return View("mod/log.html", context)


ROUTES = [mod_queue, decide, mod_log]
TABS = [Tab("mod", "Queue", "/mod/{name}/", order=10), Tab("mod", "Log", "/mod/{name}/log", order=30)]
