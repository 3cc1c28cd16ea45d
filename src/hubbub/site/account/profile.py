"""The page on which a member sets their bio and avatar."""

from typing import Any

from litestar import get, post

from hubbub.core.errors import Problem
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.media import quotas
from hubbub.features.media.formats import MEGABYTE
from hubbub.features.submit import pictures
from hubbub.site.areas import Tab
from hubbub.site.requests import SiteRequest
from hubbub.site.upload_forms import PICTURE_LIMITS, at_file, read_until_file, read_upload_form
from hubbub.web.replies import Reply

_LIMITS = {"bio": pictures.MAX_BIO, **PICTURE_LIMITS}


async def _profile_context(request: SiteRequest, viewer: Viewer) -> dict[str, Any]:
    db = request.stores.db
    return {
        "limits": _LIMITS,
        "refusal": str(gate.refusal_to_write(viewer) or ""),
        "used": f"{await quotas.used(db, viewer.id) / MEGABYTE:,.1f}",
        "quota": f"{(await quotas.load(db)).account_bytes // MEGABYTE:,}",
    }


@get("/settings")
async def profile(request: SiteRequest) -> Reply[Any]:
    viewer = await request.member()
    return await request.render("account/profile.html", viewer, **await _profile_context(request, viewer))


@post("/settings", request_max_body_size=None)
async def save_profile(request: SiteRequest) -> Reply[Any]:
    viewer, stores = await request.member(), request.stores
    if refusal := gate.refusal_to_write(viewer):
        if not (await read_until_file(request)).checked("remove"):
            raise refusal
        await pictures.set_avatar(stores, viewer, None)
        return request.redirect("/settings", notice="Your avatar is removed.")
    form, files, file_problem = await read_upload_form(request, viewer, most_files=1)
    try:
        gate.enforce(file_problem)
        # The picture is saved first, since a refused form can show the bio again but not the chosen file.
        if files or form.checked("remove"):
            await pictures.set_avatar(stores, viewer, files[0].id if files and files[0] else None)
        await pictures.set_bio(stores, viewer, form.text("bio"))
    except Problem as problem:
        viewer = await request.viewer()
        context = await _profile_context(request, viewer)
        return await request.refuse(form, at_file(problem), "account/profile.html", viewer, **context)
    return request.redirect("/settings", notice="Your profile is saved.")


ROUTES = [profile, save_profile]
TABS = [Tab("settings", "Profile", "/settings", order=0)]
