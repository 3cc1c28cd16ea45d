"""The settings tab where custom feeds are made."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery

from hubbub.core.errors import Problem
from hubbub.features.access.viewer import Viewer
from hubbub.features.preferences import custom_feeds
from hubbub.site.areas import Tab
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply


@get("/settings/feeds")
async def feed_settings(
    request: SiteRequest, name: FromQuery[str] = "", communities: FromQuery[str] = ""
) -> Reply[Any]:
    viewer = await request.member()
    return await request.render(
        "account/feeds.html", viewer, name=name, communities=communities, **await _feeds(request, viewer)
    )


@post("/settings/feeds")
async def save_feed(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.member(), await request.read_form()
    names = form.text("communities").replace(",", " ").replace("+", " ").split()
    try:
        name = await custom_feeds.put(request.stores, viewer, form.text("name"), names)
    except Problem as problem:
        return await request.refuse(
            form, problem, "account/feeds.html", viewer, **await _feeds(request, viewer)
        )
    return request.redirect(f"/f/{name}/")


@post("/settings/feeds/{name:str}/delete")
async def delete_feed(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    await custom_feeds.remove(request.stores, await request.member(), name)
    return request.redirect("/settings/feeds", notice="The feed is deleted.")


async def _feeds(request: SiteRequest, viewer: Viewer) -> dict[str, Any]:
    feeds = await custom_feeds.every(request.stores, viewer)
    return {"feeds": [(name, [community.name for community in communities]) for name, communities in feeds]}


ROUTES = [feed_settings, save_feed, delete_feed]
TABS = [Tab("settings", "Custom feeds", "/settings/feeds", order=36)]
