"""Signing up, logging in and logging out. Each returns to where the visitor was."""

import re
from typing import Any
from urllib.parse import urlencode

from litestar import get, post
from litestar.params import FromQuery

from hubbub.core.errors import Invalid, Problem
from hubbub.features.access.viewer import VISITOR
from hubbub.features.accounts import actions, tokens
from hubbub.features.siteadmin import admission
from hubbub.features.sitewide import invites
from hubbub.features.sitewide import store as sitewide
from hubbub.site.forms import Form
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply

# Returning to one of these after logging out would only ask for the login again.
_NEEDS_LOGIN = re.compile(
    r"/(admin|settings|mod|modmail|inbox|saved|hidden|following|f|do|submit|communities/new"
    r"|[ru]/[^/]+/(submit|modmail|request|flair/me))([/?#]|$)"
)


def _returning(request: SiteRequest, form: Form | None = None) -> dict[str, Any]:
    address = request.next(form)
    return {"next": address, "next_query": "" if address == "/" else f"?{urlencode({'next': address})}"}


async def _signup_context(request: SiteRequest, form: Form | None = None) -> dict[str, Any]:
    site = await sitewide.load(request.stores)
    refusal = actions.refusal_to_sign_up(site)
    return {"mode": site.signup, "refusal": str(refusal or ""), **_returning(request, form)}


async def _replace_login(request: SiteRequest, token: str, address: str) -> Reply[Any]:
    """The cookie that this overwrites could never be logged out otherwise."""
    if request.token:
        await tokens.close_session(request.stores.db, request.credential)
    return request.logged_in(token, address)


@get("/signup")
async def signup_form(request: SiteRequest, invite: FromQuery[str] = "") -> Reply[Any]:
    if (await request.viewer()).id:
        return request.redirect(request.next())
    form, context = Form([("invite", invite)]), await _signup_context(request)
    if invite and not context["refusal"]:
        try:
            await invites.usable(request.stores.db, invite)
        except Invalid as problem:
            return await request.refuse(form, problem, "account/signup.html", VISITOR, **context)
    return await request.render("account/signup.html", VISITOR, form=form, **context)


@post("/signup")
async def sign_up(request: SiteRequest) -> Reply[Any]:
    form = await request.read_form()
    new = admission.NewAccount(*map(form.text, ("username", "password", "invite", "application")))
    context = await _signup_context(request, form)
    try:
        await request.limit("signup")
        token = await admission.sign_up(request.stores, new, await request.network(), request.device)
    except Problem as problem:
        return await request.refuse(form, problem, "account/signup.html", VISITOR, **context)
    waits = context["mode"] == "approval" and not form.text("invite").strip()
    return await _replace_login(
        request, token, f"/signup/waiting{context['next_query']}" if waits else context["next"]
    )


@get("/signup/waiting")
async def waiting(request: SiteRequest) -> Reply[Any]:
    viewer = await request.member()
    if viewer.state != "pending":
        return request.redirect(request.next())
    return await request.render("account/waiting.html", viewer, **_returning(request))


@get("/login")
async def login_form(request: SiteRequest) -> Reply[Any]:
    if (await request.viewer()).id:
        return request.redirect(request.next())
    return await request.render("account/login.html", VISITOR, **_returning(request))


@post("/login")
async def log_in(request: SiteRequest) -> Reply[Any]:
    """With two-factor login it is sent twice: with the password, and then with a ticket and the code."""
    stores, form = request.stores, await request.read_form()
    context, ticket = _returning(request, form), ""
    try:
        if form.text("ticket"):
            account = await actions.half_logged_in(stores.db, form.text("ticket"))
            ticket = form.text("ticket")
            await request.limit("login", account.name)
            token = await actions.finish_login(stores, ticket, form.text("code"), request.device)
        else:
            await request.limit("login", form.text("username"))
            typed = form.text("username"), form.text("password"), form.text("code")
            token = await actions.log_in(stores, *typed, request.device)
    except actions.CodeNeeded as needed:
        return await request.render("account/login.html", VISITOR, ticket=needed.ticket, next=context["next"])
    except Problem as problem:
        return await request.refuse(form, problem, "account/login.html", VISITOR, ticket=ticket, **context)
    return await _replace_login(request, token, context["next"])


@post("/logout")
async def log_out(request: SiteRequest) -> Reply[Any]:
    await tokens.close_session(request.stores.db, request.credential)
    address = request.back(await request.read_form())
    return request.logged_out("/" if _NEEDS_LOGIN.match(address) else address)


ROUTES = [signup_form, sign_up, waiting, login_form, log_in, log_out]
