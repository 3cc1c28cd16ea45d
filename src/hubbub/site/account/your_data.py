"""The settings tab for exporting and deleting an account."""

from typing import Any

from litestar import get, post
from litestar.response import Stream

from hubbub.core.errors import Invalid, Problem
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import two_factor
from hubbub.features.privacy import deletion
from hubbub.site.areas import Tab
from hubbub.site.requests import SiteRequest
from hubbub.web.downloads import export_reply
from hubbub.web.replies import Reply

PAGE = "/settings/data"


async def _needs_code(request: SiteRequest, viewer: Viewer) -> bool:
    return (await two_factor.status(request.stores.db, viewer.id)).enabled


@get(PAGE)
async def your_data(request: SiteRequest) -> Reply[Any]:
    viewer = await request.member()
    return await request.render("account/data.html", viewer, needs_code=await _needs_code(request, viewer))


@post(f"{PAGE}/export")
async def export(request: SiteRequest) -> Stream:
    return await export_reply(request)


@post(PAGE)
async def delete_account(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.member(), await request.read_form()
    try:
        if (content := form.text("content")) not in ("keep", "delete"):
            raise Invalid("content", "Choose what happens to your posts and comments.")
        await request.limit("login", viewer.name)
        await deletion.delete_account(
            request.stores, viewer, form.text("password"), form.text("code"), with_content=content == "delete"
        )
    except Problem as problem:
        needs_code = await _needs_code(request, viewer)
        return await request.refuse(form, problem, "account/data.html", viewer, needs_code=needs_code)
    return request.logged_out("/login", notice="Your account is deleted.")


ROUTES = [your_data, export, delete_account]
TABS = [Tab("settings", "Export or delete", PAGE, order=90)]
