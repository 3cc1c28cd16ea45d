"""Choosing where to post, and creating a community to post in."""

from typing import Any
from urllib.parse import urlencode

from litestar import get, post
from litestar.params import FromQuery

from hubbub.core.errors import Problem
from hubbub.features.access import gate
from hubbub.features.communities import rules
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import CommunityType
from hubbub.features.membership import queries
from hubbub.features.membership.actions import NewCommunity, create_community, refusal_to_create
from hubbub.features.sitewide import store as sitewide
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply

MAX_JOINED_SHOWN = 60
MAX_OTHERS_SHOWN = 18

_LIMITS = {"title": rules.MAX_TITLE, "description": rules.MAX_DESCRIPTION}


@get("/submit")
async def choose(
    request: SiteRequest, q: FromQuery[str] = "", title: FromQuery[str] = "", url: FromQuery[str] = ""
) -> Reply[Any]:
    """`title` and `url` are passed on to the form, so that a share button can fill it in."""
    viewer, stores = await request.member(), request.stores
    gate.enforce(gate.refusal_to_write(viewer))
    words = q.strip().removeprefix("/").removeprefix("r/")
    joined = {} if words else await communities.by_ids(stores.db, list(viewer.joined[:MAX_JOINED_SHOWN]))
    others, _ = await queries.directory(stores, viewer, words=words, limit=MAX_OTHERS_SHOWN)
    passed_on = {name: value for name, value in (("title", title), ("url", url)) if value}
    return await request.render(
        "posting/submit_where.html",
        viewer,
        q=q,
        joined=sorted(
            (each for each in joined.values() if not gate.refusal_to_post(viewer, each)),
            key=lambda each: each.name.lower(),
        ),
        others=[each for each in others if each.id not in joined and not gate.refusal_to_post(viewer, each)],
        may_create=not refusal_to_create(viewer, await sitewide.cached(stores)),
        passed_on=passed_on,
        query=f"?{urlencode(passed_on)}" if passed_on else "",
    )


@get("/communities/new")
async def new_community(request: SiteRequest) -> Reply[Any]:
    viewer = await request.member()
    gate.enforce(refusal_to_create(viewer, await sitewide.load(request.stores)))
    return await request.render("posting/community_new.html", viewer, limits=_LIMITS)


@post("/communities/new")
async def send_community(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.member(), await request.read_form()
    try:
        kind = form.choice("type", CommunityType, "public")
        name = form.text("name").strip().removeprefix("/").removeprefix("r/")
        new = NewCommunity(name, form.text("title"), form.text("description"), kind)
        community = await create_community(request.stores, viewer, new, form.key)
    except Problem as problem:
        return await request.refuse(form, problem, "posting/community_new.html", viewer, limits=_LIMITS)
    return request.redirect(community.path)


ROUTES = [choose, new_community, send_community]
