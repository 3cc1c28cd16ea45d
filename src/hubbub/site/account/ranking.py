"""The settings tab for the best feed."""

from typing import Any

from litestar import get, post

from hubbub.features.feeds import affinity
from hubbub.site.areas import Tab
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply

RANKING = "/settings/ranking"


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


ROUTES = [ranking_settings, save_ranking, reset_ranking]
TABS = [Tab("settings", "Ranking", RANKING, order=34)]
