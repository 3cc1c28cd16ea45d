"""Passwords, logins, API tokens, email and two-factor login."""

from litestar import delete, get, post, put
from litestar.params import FromPath, JSONBody
from msgspec import Struct

from hubbub.api.accounts import Token
from hubbub.api.requests import ApiRequest
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import emails, logins, safety, two_factor
from hubbub.features.accounts.tokens import Credential
from hubbub.web.replies import Reply


class Password(Struct):
    password: str


class PasswordChange(Password):
    new_password: str


class EmailChange(Password):
    """An empty `email` removes the address."""

    email: str


class BothFactors(Password):
    code: str


class Code(Struct):
    code: str


class RecoveryCodes(Struct):
    recovery_codes: list[str]


class NewToken(Struct):
    name: str


class Sessions(Struct):
    items: list[logins.Session]


class ResetRequest(Struct):
    """`account` is a username or an email address."""

    account: str


class Ticket(Struct):
    """`ticket` is the last part of the link."""

    ticket: str


class Reset(Ticket):
    new_password: str


async def _guessing(request: ApiRequest) -> Viewer:
    """A member who is about to give a password or a code."""
    viewer = await request.member()
    await request.limit("login", viewer.name)
    return viewer


async def _caller(request: ApiRequest) -> Credential:
    await request.member()
    return request.credential


@put("/v1/me/password", status_code=204, summary="Change your password, ending other logins and tokens")
async def change_password(request: ApiRequest, data: JSONBody[PasswordChange]) -> None:
    await _guessing(request)
    await safety.change_password(request.stores, await _caller(request), data.password, data.new_password)


@get("/v1/sessions", summary="Your logins and API tokens")
async def sessions(request: ApiRequest) -> Reply[Sessions]:
    return request.reply(Sessions(await logins.sessions_of(request.stores.db, await _caller(request))))


@delete("/v1/sessions/others", summary="End your other logins")
async def end_other_logins(request: ApiRequest) -> None:
    await logins.end_other_logins(request.stores.db, await _caller(request))


@delete("/v1/sessions/{id:str}", summary="Revoke a login or an API token")
async def revoke_session(request: ApiRequest, id: FromPath[str]) -> None:
    await logins.revoke(request.stores.db, (await request.member()).id, id)


@post("/v1/me/tokens", summary="Make a named API token")
async def create_token(request: ApiRequest, data: JSONBody[NewToken]) -> Reply[Token]:
    token = await logins.create_token(request.stores.db, await _caller(request), data.name)
    return request.reply(Token(token), 201)


@get("/v1/me/email", summary="Your email address")
async def email(request: ApiRequest) -> Reply[emails.Addresses]:
    return request.reply(await emails.of_account(request.stores.db, (await request.member()).id))


@put("/v1/me/email", status_code=204, summary="Set your email address, and be sent a link to verify it")
async def set_email(request: ApiRequest, data: JSONBody[EmailChange]) -> None:
    viewer = await _guessing(request)
    await request.limit("anonymous_form")
    await safety.set_email(request.stores, viewer.id, data.password, data.email)


@post("/v1/email-verifications", status_code=204, summary="Verify an email address")
async def verify_email(request: ApiRequest, data: JSONBody[Ticket]) -> None:
    await request.limit("login")
    await safety.verify_email(request.stores, data.ticket)


@post("/v1/password-resets", status_code=204, summary="Ask for a reset link by mail")
async def request_reset(request: ApiRequest, data: JSONBody[ResetRequest]) -> None:
    await request.limit("anonymous_form")
    await safety.request_reset(request.stores, data.account)


@post("/v1/password-resets/finish", status_code=204, summary="Choose a new password with a reset link")
async def reset_password(request: ApiRequest, data: JSONBody[Reset]) -> None:
    await request.limit("login")
    await safety.reset_password(request.stores, data.ticket, data.new_password)


@get("/v1/me/two-factor", summary="Whether two-factor login is on")
async def two_factor_status(request: ApiRequest) -> Reply[two_factor.Status]:
    return request.reply(await two_factor.status(request.stores.db, (await request.member()).id))


@post("/v1/me/two-factor", summary="Begin to set up two-factor login")
async def begin_two_factor(request: ApiRequest, data: JSONBody[Password]) -> Reply[two_factor.Enrolment]:
    viewer = await _guessing(request)
    enrolment = await safety.begin_two_factor(request.stores, viewer.id, viewer.name, data.password)
    return request.reply(enrolment, 201)


@post("/v1/me/two-factor/confirm", status_code=200, summary="Turn two-factor login on")
async def confirm_two_factor(request: ApiRequest, data: JSONBody[Code]) -> Reply[RecoveryCodes]:
    viewer = await _guessing(request)
    return request.reply(RecoveryCodes(await safety.confirm_two_factor(request.stores, viewer.id, data.code)))


@post("/v1/me/two-factor/recovery-codes", summary="Replace your recovery codes")
async def renew_recovery_codes(request: ApiRequest, data: JSONBody[BothFactors]) -> Reply[RecoveryCodes]:
    viewer = await _guessing(request)
    codes = await safety.renew_recovery_codes(request.stores, viewer.id, data.password, data.code)
    return request.reply(RecoveryCodes(codes), 201)


@post("/v1/me/two-factor/end", status_code=204, summary="Turn two-factor login off")
async def end_two_factor(request: ApiRequest, data: JSONBody[BothFactors]) -> None:
    await safety.end_two_factor(request.stores, (await _guessing(request)).id, data.password, data.code)


ROUTES = [
    change_password,
    sessions,
    end_other_logins,
    revoke_session,
    create_token,
    email,
    set_email,
    verify_email,
    request_reset,
    reset_password,
    two_factor_status,
    begin_two_factor,
    confirm_two_factor,
    renew_recovery_codes,
    end_two_factor,
]
