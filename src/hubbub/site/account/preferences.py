"""Saving, hiding, blocking and muting, and the settings that list and undo them."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery

from hubbub.core.errors import Problem
from hubbub.features.access.viewer import Viewer
from hubbub.features.feeds import affinity
from hubbub.features.listings.models import PAGE_SIZE
from hubbub.features.preferences import filters, kept
from hubbub.features.things.queries import locate, post_id_of
from hubbub.site.areas import Link, Tab
from hubbub.site.lists import list_page
from hubbub.site.requests import SiteRequest
from hubbub.site.templating import render
from hubbub.web.replies import Reply

FILTERS = "/settings/filters"
RANKING = "/settings/ranking"


@post("/do/{id:str}/save")
async def save(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    await kept.save(request.stores, await request.member(), await locate(request.stores.db, id))
    return await _back_to_item(request, id)


@post("/do/{id:str}/unsave")
async def unsave(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    await kept.unsave(request.stores, await request.member(), id)
    return await _back_to_item(request, id)


@post("/do/{id:str}/hide")
async def hide(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    await filters.hide(request.stores, await request.member(), post_id_of(id))
    return await _back_to_item(request, id)


@post("/do/{id:str}/unhide")
async def unhide(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    await filters.unhide(request.stores, await request.member(), post_id_of(id))
    return await _back_to_item(request, id)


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


@get("/saved")
async def saved(request: SiteRequest, after: FromQuery[str | None] = None) -> Reply[Any]:
    viewer = await request.member()
    page = await list_page(
        request.frame,
        viewer,
        await kept.saved(request.stores, viewer, limit=PAGE_SIZE, after=after),
        "posting/kept.html",
        title="Saved",
        sections=_sections("/saved"),
        empty="Nothing saved yet",
        empty_hint="Choose Save on a post or a comment to keep it here. Only you see this list.",
    )
    return await request.show(page, viewer)


@get("/hidden")
async def hidden(request: SiteRequest, after: FromQuery[str | None] = None) -> Reply[Any]:
    viewer = await request.member()
    page = await list_page(
        request.frame,
        viewer,
        await kept.hidden(request.stores, viewer, limit=PAGE_SIZE, after=after),
        "posting/kept.html",
        below=lambda card: render(
            "action_button.html",
            action=f"/do/{card.thing.ref.public_id}/unhide",
            label="Unhide",
            style="small",
        ),
        title="Hidden",
        sections=_sections("/hidden"),
        may_clear=bool(viewer.filters and viewer.filters.posts),
        empty="No hidden posts",
        empty_hint="A post that you hide leaves your feeds, and waits here in case you change your mind.",
    )
    return await request.show(page, viewer)


@post("/hidden/clear")
async def unhide_all(request: SiteRequest) -> Reply[Any]:
    await filters.unhide_all(request.stores, await request.member())
    return request.redirect("/hidden")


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
            await filters.block(stores, viewer, _bare(form.text("block")))
        elif "mute" in form.typed:
            await filters.mute(stores, viewer, _bare(form.text("mute")))
        else:
            await filters.set_muted_words(stores, viewer, form.text("muted_words").splitlines())
            await filters.set_hide_nsfw(stores, viewer, form.checked("hide_nsfw"))
    except Problem as problem:
        problem.field = next((name for name in ("block", "mute") if name in form.typed), problem.field)
        return await request.refuse(
            form, problem, "account/filters.html", viewer, **await _filters(request, viewer)
        )
    return request.redirect(FILTERS, notice="Your filters are saved.")


@get(RANKING)
async def ranking_settings(request: SiteRequest) -> Reply[Any]:
    return await request.render("account/ranking.html", await request.member())


@post(RANKING)
async def save_ranking(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.member(), await request.read_form()
    await affinity.set_personalised(request.stores, viewer, form.checked("personalised"))
    return request.redirect(RANKING, notice="Saved.")


@post(f"{RANKING}/reset")
async def reset_ranking(request: SiteRequest) -> Reply[Any]:
    await affinity.reset(request.stores, await request.member())
    return request.redirect(RANKING, notice="Your best feed starts afresh.")


async def _back_to_item(request: SiteRequest, id: str) -> Reply[Any]:
    return request.redirect(request.back(await request.read_form(), f"/go/{id}", anchor=id))


async def _filters(request: SiteRequest, viewer: Viewer) -> dict[str, Any]:
    blocked, muted = await filters.muted(request.stores, viewer)
    return {
        "blocked": [account.name for account in blocked],
        "muted": [community.name for community in muted],
        "hidden": len(viewer.filters.posts) if viewer.filters else 0,
        "most_words": filters.MAX_WORDS,
    }


def _sections(current: str) -> list[Link]:
    return [Link(path[1:].title(), path, path == current) for path in ("/saved", "/hidden")]


def _bare(name: str) -> str:
    """People type `u/name` and `/r/name/` as often as the name."""
    return name.strip().rstrip("/").rpartition("/")[2]


ROUTES = [
    *(save, unsave, hide, unhide, block, unblock, mute, unmute, saved, hidden, unhide_all),
    *(filter_settings, save_filters, ranking_settings, save_ranking, reset_ranking),
]
TABS = [Tab("settings", "Filters", FILTERS, order=32), Tab("settings", "Ranking", RANKING, order=34)]
