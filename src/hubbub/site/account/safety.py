"""The settings tabs for password, email, two-factor login, and logins and API tokens."""

from typing import Any

from litestar import get, post

from hubbub.core.errors import Problem
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import emails, logins, safety, two_factor
from hubbub.features.sitewide import store as sitewide
from hubbub.infra import mail
from hubbub.site.areas import Tab
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply

# For pages that show a secret, which the browser must not keep for its Back button.
UNSTORED = [(b"cache-control", b"no-store")]


@get("/settings/password")
async def password_form(request: SiteRequest) -> Reply[Any]:
    return await request.render("account/password.html", await request.member())


@post("/settings/password")
async def change_password(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.member(), await request.read_form()
    try:
        await request.limit("login", viewer.name)
        await safety.change_password(
            request.stores, request.credential, form.text("password"), form.text("new_password")
        )
    except Problem as problem:
        return await request.refuse(form, problem, "account/password.html", viewer)
    return request.redirect(
        "/settings/password", notice="Your password is changed, and your other logins have ended."
    )


async def _email_context(request: SiteRequest, viewer: Viewer) -> dict[str, Any]:
    stores = request.stores
    return {
        "email": await emails.of_account(stores.db, viewer.id),
        "can_mail": mail.can_send(stores.settings),
    }


@get("/settings/email")
async def email_form(request: SiteRequest) -> Reply[Any]:
    viewer = await request.member()
    return await request.render("account/email.html", viewer, **await _email_context(request, viewer))


@post("/settings/email")
async def set_email(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.member(), await request.read_form()
    address = "" if form.checked("remove") else form.text("email").strip()
    try:
        await request.limit("login", viewer.name)
        await request.limit("anonymous_form")
        await safety.set_email(request.stores, viewer.id, form.text("password"), address)
    except Problem as problem:
        context = await _email_context(request, viewer)
        return await request.refuse(form, problem, "account/email.html", viewer, **context)
    notice = "A link is on its way. Open it to verify the address." if address else "Your address is removed."
    return request.redirect("/settings/email", notice=notice)


async def _logins_context(request: SiteRequest) -> dict[str, Any]:
    return {"sessions": await logins.sessions_of(request.stores.db, request.credential)}


@get("/settings/logins")
async def logins_page(request: SiteRequest) -> Reply[Any]:
    return await request.render(
        "account/logins.html", await request.member(), **await _logins_context(request)
    )


@post("/settings/logins")
async def create_token(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.member(), await request.read_form()
    try:
        token = await logins.create_token(request.stores.db, request.credential, form.text("name"))
    except Problem as problem:
        return await request.refuse(
            form, problem, "account/logins.html", viewer, **await _logins_context(request)
        )
    context = await _logins_context(request)
    return await request.render("account/logins.html", viewer, headers=UNSTORED, token=token, **context)


@post("/settings/logins/revoke")
async def revoke(request: SiteRequest) -> Reply[Any]:
    viewer, form = await request.member(), await request.read_form()
    if form.checked("others"):
        await logins.end_other_logins(request.stores.db, request.credential)
        return request.redirect(
            "/settings/logins", notice="Your other logins have ended, and apps have lost their access."
        )
    await logins.revoke(request.stores.db, viewer.id, form.text("id"))
    return request.redirect("/settings/logins", notice="Revoked.")


async def _two_factor_context(request: SiteRequest, viewer: Viewer, secret: str = "") -> dict[str, Any]:
    context: dict[str, Any] = {"factor": await two_factor.status(request.stores.db, viewer.id)}
    if secret.isalnum() and len(secret) <= two_factor.MAX_CODE:
        import segno  # It takes 4 MiB, and most processes never need it.

        enrolment = two_factor.enrolment(secret, viewer.name, (await sitewide.cached(request.stores)).name)
        context |= {"secret": secret, "qr": segno.make_qr(enrolment.uri).png_data_uri(scale=4)}
    return context


@get("/settings/two-factor")
async def two_factor_page(request: SiteRequest) -> Reply[Any]:
    viewer = await request.member()
    return await request.render(
        "account/two_factor.html", viewer, **await _two_factor_context(request, viewer)
    )


@post("/settings/two-factor")
async def change_two_factor(request: SiteRequest) -> Reply[Any]:
    """The secret is shown only in answer to the password, so after a wrong code it comes from the form."""
    stores, viewer, form = request.stores, await request.member(), await request.read_form()
    password, code = form.text("password"), form.text("code")
    secret, codes = "", []
    try:
        await request.limit("login", viewer.name)
        match form.text("do"):
            case "confirm":
                codes = await safety.confirm_two_factor(stores, viewer.id, code)
            case "renew":
                codes = await safety.renew_recovery_codes(stores, viewer.id, password, code)
            case "end":
                await safety.end_two_factor(stores, viewer.id, password, code)
                return request.redirect("/settings/two-factor", notice="Two-factor login is off.")
            case _:
                secret = (await safety.begin_two_factor(stores, viewer.id, viewer.name, password)).secret
    except Problem as problem:
        context = await _two_factor_context(request, viewer, form.text("secret"))
        return await request.refuse(form, problem, "account/two_factor.html", viewer, **context)
    context = await _two_factor_context(request, viewer, secret)
    return await request.render("account/two_factor.html", viewer, headers=UNSTORED, codes=codes, **context)


ROUTES = [
    password_form,
    change_password,
    email_form,
    set_email,
    logins_page,
    create_token,
    revoke,
    two_factor_page,
    change_two_factor,
]
TABS = [
    Tab("settings", "Password", "/settings/password", 60),
    Tab("settings", "Email", "/settings/email", 61),
    Tab("settings", "Two-factor", "/settings/two-factor", 62),
    Tab("settings", "Logins", "/settings/logins", 63),
]
