"""The pages that mailed links lead to. Opening one changes nothing, because mail scanners open links too."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery

from hubbub.core.errors import NotFound, Problem
from hubbub.features.accounts import emails, safety
from hubbub.infra import mail
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply


async def dead_link(request: SiteRequest, advice: str, href: str, action: str) -> Reply[Any]:
    viewer = await request.viewer()
    return await request.render(
        "account/dead_link.html", viewer, status=404, advice=advice, href=href, action=action
    )


async def _dead_reset_link(request: SiteRequest) -> Reply[Any]:
    return await dead_link(
        request, "If you still need to reset your password, ask again.", "/reset", "Get a new link"
    )


async def _dead_email_link(request: SiteRequest) -> Reply[Any]:
    return await dead_link(
        request, "Your settings show whether the address is verified.", "/settings/email", "Email settings"
    )


@get("/reset")
async def forgotten(request: SiteRequest, sent: FromQuery[bool] = False) -> Reply[Any]:
    can_mail = mail.can_send(request.stores.settings)
    return await request.render(
        "account/forgotten.html", await request.viewer(), can_mail=can_mail, sent=sent
    )


@post("/reset")
async def request_reset(request: SiteRequest) -> Reply[Any]:
    form, can_mail = await request.read_form(), mail.can_send(request.stores.settings)
    try:
        await request.limit("anonymous_form")
        await safety.request_reset(request.stores, form.text("account"))
    except Problem as problem:
        return await request.refuse(
            form, problem, "account/forgotten.html", await request.viewer(), can_mail=can_mail
        )
    return request.redirect("/reset?sent=1")


@get("/reset/{ticket:str}")
async def reset_form(request: SiteRequest, ticket: FromPath[str]) -> Reply[Any]:
    try:
        account = await safety.account_of_link(request.stores.db, emails.RESET, ticket)
    except NotFound:
        return await _dead_reset_link(request)
    return await request.render("account/reset.html", await request.viewer(), name=account.name)


@post("/reset/{ticket:str}")
async def reset(request: SiteRequest, ticket: FromPath[str]) -> Reply[Any]:
    form = await request.read_form()
    await request.limit("login")
    try:
        await safety.reset_password(request.stores, ticket, form.text("new_password"))
    except NotFound:
        return await _dead_reset_link(request)
    except Problem as problem:
        name = (await safety.account_of_link(request.stores.db, emails.RESET, ticket)).name
        return await request.refuse(form, problem, "account/reset.html", await request.viewer(), name=name)
    return request.redirect("/login", notice="Your password is changed. Log in with the new one.")


@get("/verify-email/{ticket:str}")
async def verify_form(request: SiteRequest, ticket: FromPath[str]) -> Reply[Any]:
    try:
        account = await safety.account_of_link(request.stores.db, emails.VERIFY, ticket)
    except NotFound:
        return await _dead_email_link(request)
    return await request.render("account/verify.html", await request.viewer(), name=account.name)


@post("/verify-email/{ticket:str}")
async def verify(request: SiteRequest, ticket: FromPath[str]) -> Reply[Any]:
    await request.limit("login")
    try:
        await safety.verify_email(request.stores, ticket)
    except NotFound:
        return await _dead_email_link(request)
    address = "/settings/email" if (await request.viewer()).id else "/login"
    return request.redirect(address, notice="Your email address is verified.")


ROUTES = [forgotten, request_reset, reset_form, reset, verify_form, verify]
