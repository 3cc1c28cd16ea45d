"""Saving and hiding items, and the lists of them."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery

from hubbub.features.listings.models import PAGE_SIZE
from hubbub.features.preferences import filters, kept
from hubbub.features.things.queries import locate, post_id_of
from hubbub.site.areas import Link
from hubbub.site.lists import list_page
from hubbub.site.requests import SiteRequest
from hubbub.site.templating import render
from hubbub.web.replies import Reply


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
    return await _back_to_item(request, id, "The post is hidden from your feeds.")


@post("/do/{id:str}/unhide")
async def unhide(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    await filters.unhide(request.stores, await request.member(), post_id_of(id))
    return await _back_to_item(request, id, "The post is no longer hidden.")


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


async def _back_to_item(request: SiteRequest, id: str, notice: str = "") -> Reply[Any]:
    return request.redirect(request.back(await request.read_form(), f"/go/{id}", anchor=id), notice=notice)


def _sections(current: str) -> list[Link]:
    return [Link(path[1:].title(), path, path == current) for path in ("/saved", "/hidden")]


ROUTES = [save, unsave, hide, unhide, saved, hidden, unhide_all]
