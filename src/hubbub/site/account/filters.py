"""Blocking and muting, and the settings that list and undo them."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath

from hubbub.core.errors import Problem
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts.rules import bare_name
from hubbub.features.preferences import filters
from hubbub.site.areas import Tab
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply

FILTERS = "/settings/filters"


@post("/u/{name:str}/block")
async def block(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    await filters.block(request.stores, await request.member(), name)
    return request.redirect(request.back(None, FILTERS))


@post("/u/{name:str}/unblock")
async def unblock(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    await filters.unblock(request.stores, await request.member(), name)
    return request.redirect(request.back(None, FILTERS))


@post("/r/{name:str}/mute")
async def mute(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    await filters.mute(request.stores, await request.member(), name)
    return request.redirect(request.back(None, FILTERS))


@post("/r/{name:str}/unmute")
async def unmute(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    await filters.unmute(request.stores, await request.member(), name)
    return request.redirect(request.back(None, FILTERS))


@get(FILTERS)
async def filter_settings(request: SiteRequest) -> Reply[Any]:
    viewer = await request.member()
    return await request.render("account/filters.html", viewer, **await _filters(request, viewer))


@post(FILTERS)
async def save_filters(request: SiteRequest) -> Reply[Any]:
    """The page has three forms. The first field sent tells which."""
    stores, viewer, form = request.stores, await request.member(), await request.read_form()
    try:
        if "block" in form.typed:
            await filters.block(stores, viewer, bare_name(form.text("block")))
        elif "mute" in form.typed:
            await filters.mute(stores, viewer, bare_name(form.text("mute")))
        else:
            await filters.set_muted_words(stores, viewer, form.text("muted_words").splitlines())
            await filters.set_hide_nsfw(stores, viewer, form.checked("hide_nsfw"))
    except Problem as problem:
        problem.field = next((name for name in ("block", "mute") if name in form.typed), problem.field)
        return await request.refuse(
            form, problem, "account/filters.html", viewer, **await _filters(request, viewer)
        )
    return request.redirect(FILTERS, notice="Your filters are saved.")


async def _filters(request: SiteRequest, viewer: Viewer) -> dict[str, Any]:
    blocked, muted = await filters.muted(request.stores, viewer)
    return {
        "blocked": [account.name for account in blocked],
        "muted": [community.name for community in muted],
        "hidden": len(viewer.filters.posts) if viewer.filters else 0,
        "most_words": filters.MAX_WORDS,
    }


ROUTES = [block, unblock, mute, unmute, filter_settings, save_filters]
TABS = [Tab("settings", "Filters", FILTERS, order=32)]
