"""Admin pages for suspect votes."""

import re
from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery

from hubbub.core.errors import NotFound
from hubbub.features.cards import queries as cards
from hubbub.features.things.queries import locate
from hubbub.features.trust import review
from hubbub.site.areas import Tab
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply

_ITEM_ID = re.compile(r"\b[pc]_[0-9a-z]+")
_RULINGS = {"count": True, "void": False, "reset": None}


@get("/admin/votes")
async def voters(request: SiteRequest, item: FromQuery[str] = "") -> Reply[Any]:
    viewer = await request.admin()
    if ids := _ITEM_ID.findall(item.lower()):
        return request.redirect(f"/admin/votes/{ids[-1]}")
    return await request.render(
        "admin/suspect_voters.html",
        viewer,
        voters=await review.suspect_voters(request.stores, viewer),
        mode=request.stores.settings.vote_checks,
        unrecognised=item,
    )


@post("/admin/votes")
async def clear(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.admin(), await request.read_form()
    await review.clear_voter(request.stores, viewer, form.text("username"))
    return request.redirect("/admin/votes", notice="Cleared. The account's votes count again.")


@get("/admin/votes/{id:str}")
async def votes(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    viewer, stores = await request.admin(), request.stores
    ref = await locate(stores.db, id)
    card = await cards.open_one(stores, viewer, ref, anew=True)
    found = await review.suspect_votes(stores, viewer, ref)
    return await request.render("admin/suspect_votes.html", viewer, card=card, votes=found)


@post("/admin/votes/{id:str}")
async def revise(request: SiteRequest, id: FromPath[str]) -> Reply[Any]:
    viewer, form, stores = await request.admin(), await request.read_form(), request.stores
    ref, action = await locate(stores.db, id), form.text("action")
    if action == "recount":
        await review.recount(stores, viewer, ref)
    elif action in _RULINGS:
        await review.rule(stores, viewer, ref, form.texts("username"), _RULINGS[action])
    else:
        raise NotFound("action")
    return request.redirect(f"/admin/votes/{ref.public_id}", notice="Done. The score follows in a moment.")


ROUTES = [voters, clear, votes, revise]
TABS = [Tab("admin", "Votes", "/admin/votes", order=60)]
