"""The pages on which people set their bio and avatar, moderators an icon, and admins the upload quotas."""

from typing import Any

from litestar import get, post

from hubbub.core.errors import Invalid, Problem
from hubbub.features.access import gate
from hubbub.features.access.queries import community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.media import quotas
from hubbub.features.media.formats import IMAGE_TYPES, MAX_IMAGE_BYTES, MEGABYTE
from hubbub.features.submit import pictures
from hubbub.site.areas import Tab
from hubbub.site.forms import Form
from hubbub.site.requests import SiteRequest
from hubbub.site.upload_forms import FILE_FIELD, read_upload_form
from hubbub.web.replies import Reply

_LIMITS = {"bio": pictures.MAX_BIO, "image_bytes": MAX_IMAGE_BYTES, "types": ",".join(IMAGE_TYPES)}


def _at_file(problem: Problem) -> Problem:
    if problem.field == "media_id":
        problem.field = FILE_FIELD
    return problem


async def _profile_context(request: SiteRequest, viewer: Viewer) -> dict[str, Any]:
    db = request.stores.db
    return {
        "limits": _LIMITS,
        "used": f"{await quotas.used(db, viewer.id) / MEGABYTE:,.1f}",
        "quota": f"{(await quotas.load(db)).account_bytes // MEGABYTE:,}",
    }


@get("/settings")
async def profile(request: SiteRequest) -> Reply[Any]:
    viewer = await request.member()
    return await request.render("settings_profile.html", viewer, **await _profile_context(request, viewer))


@post("/settings", request_max_body_size=None)
async def save_profile(request: SiteRequest) -> Reply[Any]:
    viewer, stores = await request.member(), request.stores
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
        return await request.refuse(form, _at_file(problem), "settings_profile.html", viewer, **context)
    return request.redirect("/settings", notice="Your profile is saved.")


@get("/mod/{name:str}/icon")
async def icon(request: SiteRequest, name: str) -> Reply[Any]:
    viewer = await request.member()
    community = await community_to_moderate(request.stores, viewer, name)
    return await request.render("mod_icon.html", viewer, community=community, limits=_LIMITS)


@post("/mod/{name:str}/icon", request_max_body_size=None)
async def save_icon(request: SiteRequest, name: str) -> Reply[Any]:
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
            form, _at_file(problem), "mod_icon.html", viewer, community=community, limits=_LIMITS
        )
    return request.redirect(
        f"/mod/{community.name}/icon", notice="The icon is saved." if files else "The icon is removed."
    )


async def _quota_context(request: SiteRequest) -> dict[str, Any]:
    limits = await quotas.load(request.stores.db)
    return {
        "used": f"{await quotas.used(request.stores.db, quotas.SITE) / MEGABYTE:,.1f}",
        "account_quota": limits.account_bytes // MEGABYTE,
        "site_quota": limits.site_bytes // MEGABYTE,
    }


def _bytes_in(form: Form, field: str) -> int:
    megabytes = form.number(field)
    if megabytes is None:
        raise Invalid(field, "Enter a number of megabytes.")
    return megabytes * MEGABYTE


@get("/admin/uploads")
async def upload_quotas(request: SiteRequest) -> Reply[Any]:
    return await request.render("admin_uploads.html", await request.admin(), **await _quota_context(request))


@post("/admin/uploads")
async def save_quotas(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.admin(), await request.read_form()
    try:
        await quotas.save(
            request.stores.db, quotas.Quotas(_bytes_in(form, "account_bytes"), _bytes_in(form, "site_bytes"))
        )
    except Problem as problem:
        return await request.refuse(
            form, problem, "admin_uploads.html", viewer, **await _quota_context(request)
        )
    return request.redirect("/admin/uploads", notice="The quotas are saved.")


ROUTES = [profile, save_profile, icon, save_icon, upload_quotas, save_quotas]
TABS = [
    Tab("settings", "Profile", "/settings", order=0),
    Tab("mod", "Icon", "/mod/{name}/icon", order=70),
    Tab("admin", "Uploads", "/admin/uploads", order=70),
]
