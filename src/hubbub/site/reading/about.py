"""The terms, privacy and contact pages, and the form for takedown requests."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery

from hubbub.core.errors import Problem
from hubbub.features.siteadmin import takedowns
from hubbub.features.sitewide import pages
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply


@get("/about/{name:str}")
async def about(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    page = await pages.load(request.stores.db, name)
    return await request.render("reading/about.html", await request.viewer(), **page._asdict())


@get("/takedown")
async def takedown_form(
    request: SiteRequest, link: FromQuery[str] = "", sent: FromQuery[bool] = False
) -> Reply[Any]:
    return await request.render("reading/takedown.html", await request.viewer(), link=link, sent=sent)


@post("/takedown")
async def request_takedown(request: SiteRequest) -> Reply[Any]:
    form = await request.read_form()
    new = takedowns.NewTakedown(form.text("link"), form.text("explanation"), form.text("contact"))
    try:
        await request.limit("anonymous_form")
        await takedowns.request(request.stores, new)
    except Problem as problem:
        return await request.refuse(form, problem, "reading/takedown.html", await request.viewer())
    return request.redirect("/takedown?sent=1")


ROUTES = [about, takedown_form, request_takedown]
