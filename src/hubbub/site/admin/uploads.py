"""The quotas on uploads."""

from typing import Any

from litestar import get, post

from hubbub.core.errors import Invalid, Problem
from hubbub.features.media import quotas
from hubbub.features.media.formats import MEGABYTE
from hubbub.site.areas import Tab
from hubbub.site.forms import Form
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply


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
    return await request.render("admin/uploads.html", await request.admin(), **await _quota_context(request))


@post("/admin/uploads")
async def save_quotas(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.admin(), await request.read_form()
    try:
        await quotas.save(
            request.stores.db, quotas.Quotas(_bytes_in(form, "account_bytes"), _bytes_in(form, "site_bytes"))
        )
    except Problem as problem:
        return await request.refuse(
            form, problem, "admin/uploads.html", viewer, **await _quota_context(request)
        )
    return request.redirect("/admin/uploads", notice="The quotas are saved.")


ROUTES = [upload_quotas, save_quotas]
TABS = [Tab("admin", "Uploads", "/admin/uploads", order=70)]
