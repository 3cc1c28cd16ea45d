"""Dealing with a spam wave."""

from datetime import datetime
from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery

from hubbub.core.errors import Invalid, Problem
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts.rules import bare_name
from hubbub.features.siteadmin import sweeps
from hubbub.site.admin.settings import current_site
from hubbub.site.areas import Tab
from hubbub.site.forms import Form
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply

_REFRESH = [(b"refresh", b"3")]


def _moment(form: Form, name: str) -> datetime | None:
    typed = form.text(name).strip()
    try:
        return datetime.fromisoformat(typed) if typed else None
    except ValueError:
        raise Invalid(name, "Give a time like 2030-01-31 18:00.") from None


def _selection(form: Form) -> sweeps.Selection:
    return sweeps.Selection(
        _moment(form, "since"),
        _moment(form, "until"),
        bare_name(form.text("network_of")),
        form.text("invite"),
        tuple(map(bare_name, form.text("usernames").replace(",", " ").split())),
        tuple(form.texts("spare")),
    )


async def _context(request: SiteRequest, viewer: Viewer, after: str | None = None) -> dict[str, Any]:
    found, after = await sweeps.list_sweeps(request.stores, viewer, after)
    return {"sweeps": found, "more": after and request.frame.link(after=after), **await current_site(request)}


@get("/admin/spam")
async def spam(request: SiteRequest, after: FromQuery[str | None] = None) -> Reply[Any]:
    viewer = await request.admin()
    return await request.render("admin/spam.html", viewer, **await _context(request, viewer, after))


@get("/admin/spam/preview")
async def preview(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.admin(), Form(request.query_params.multi_items())
    try:
        found = await sweeps.preview(request.stores, viewer, _selection(form))
    except Invalid as problem:
        return await request.refuse(
            form, problem, "admin/spam.html", viewer, **await _context(request, viewer)
        )
    return await request.render("admin/sweep_preview.html", viewer, preview=found)


@post("/admin/spam/sweeps")
async def start(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.admin(), await request.read_form()
    selection = _selection(form)
    new = sweeps.NewSweep(
        selection,
        form.checked("suspend"),
        form.checked("remove_content"),
        form.checked("void_votes"),
        form.text("reason"),
    )
    try:
        sweep = await sweeps.start(request.stores, viewer, new, form.key)
    except Problem as problem:
        found = await sweeps.preview(request.stores, viewer, selection)
        return await request.refuse(form, problem, "admin/sweep_preview.html", viewer, preview=found)
    return request.redirect(f"/admin/spam/sweeps/{sweep.public_id}")


@get("/admin/spam/sweeps/{id:str}")
async def progress(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    viewer = await request.admin()
    sweep = await sweeps.read(request.stores, viewer, id)
    headers = _REFRESH if sweep.state in ("running", "undoing") else []
    return await request.render("admin/sweep.html", viewer, headers=headers, sweep=sweep)


@post("/admin/spam/sweeps/{id:str}/undo")
async def undo(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    await sweeps.undo(request.stores, await request.admin(), id)
    return request.redirect(f"/admin/spam/sweeps/{id}")


ROUTES = [spam, preview, start, progress, undo]
TABS = [Tab("admin", "Spam wave", "/admin/spam", 40)]
