"""The settings tab for apps: those that a member allowed, and those that they registered."""

from typing import Any

from litestar import get, post

from hubbub.core.errors import Problem
from hubbub.features.access.viewer import Viewer
from hubbub.features.apps import grants, registry
from hubbub.features.apps.models import AppType
from hubbub.features.apps.scopes import SCOPES
from hubbub.site.account.safety import UNSTORED
from hubbub.site.areas import Tab
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply

PATH = "/settings/apps"
TEMPLATE = "account/apps.html"


async def _context(request: SiteRequest, viewer: Viewer) -> dict[str, Any]:
    db = request.stores.db
    return {
        "allowed": await grants.allowed_by(db, viewer.id),
        "owned": await registry.owned_by(db, viewer.id),
        "meanings": SCOPES,
        "address": request.frame.origin,
    }


@get(PATH)
async def apps_page(request: SiteRequest) -> Reply[Any]:
    viewer = await request.member()
    return await request.render(TEMPLATE, viewer, **await _context(request, viewer))


@post(PATH)
async def register_app(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.member(), await request.read_form()
    try:
        app, secret = await registry.register(
            request.stores, viewer, form.text("name"), form.choice("type", AppType), form.text("redirect_uri")
        )
    except Problem as problem:
        return await request.refuse(form, problem, TEMPLATE, viewer, **await _context(request, viewer))
    made = {"name": app.name, "client_id": app.client_id, "secret": secret}
    return await request.render(
        TEMPLATE, viewer, headers=UNSTORED, made=made, **await _context(request, viewer)
    )


@post(f"{PATH}/delete")
async def delete_app(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.member(), await request.read_form()
    await registry.delete(request.stores, viewer, form.text("client_id"))
    return request.redirect(PATH, notice="The app is deleted, and its tokens have ended.")


@post(f"{PATH}/revoke")
async def revoke_app(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.member(), await request.read_form()
    await grants.withdraw(request.stores, viewer, form.text("client_id"))
    return request.redirect(PATH, notice="The app's access is revoked.")


ROUTES = [apps_page, register_app, delete_app, revoke_app]
TABS = [Tab("settings", "Apps", PATH, 64)]
