"""A community's icon."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath

from hubbub.core.errors import Invalid, Problem
from hubbub.features.access import gate
from hubbub.features.access.queries import community_to_moderate
from hubbub.features.submit import pictures
from hubbub.site.areas import Tab
from hubbub.site.requests import SiteRequest
from hubbub.site.upload_forms import FILE_FIELD, PICTURE_LIMITS, at_file, read_upload_form
from hubbub.web.replies import Reply


@get("/mod/{name:str}/icon")
async def icon(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    viewer = await request.member()
    community = await community_to_moderate(request.stores, viewer, name)
    return await request.render("mod/icon.html", viewer, community=community, limits=PICTURE_LIMITS)


@post("/mod/{name:str}/icon", request_max_body_size=None)
async def save_icon(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    viewer = await request.member()
    community = await community_to_moderate(request.stores, viewer, name)
    form, files, file_problem = await read_upload_form(request, viewer, most_files=1)
    try:
        gate.enforce(file_problem)
        if not files and not form.checked("remove"):
            raise Invalid(FILE_FIELD, "Choose an image first.")
        await pictures.set_icon(request.stores, viewer, name, files[0].id if files and files[0] else None)
    except Problem as problem:
        return await request.refuse(
            form, at_file(problem), "mod/icon.html", viewer, community=community, limits=PICTURE_LIMITS
        )
    return request.redirect(
        f"/mod/{community.name}/icon", notice="The icon is saved." if files else "The icon is removed."
    )


ROUTES = [icon, save_icon]
TABS = [Tab("mod", "Icon", "/mod/{name}/icon", order=70)]
