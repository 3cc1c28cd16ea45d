"""Where apps get tokens and give them up. The consent page is the website's."""

from base64 import b64decode
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from litestar import post

from hubbub.features.apps import grants, registry, tokens
from hubbub.features.apps.models import App, Issued, Refused
from hubbub.web.replies import Headers, Reply
from hubbub.web.requests import HubbubRequest

MAX_FIELDS = 50

_HEADERS = [(b"content-type", b"application/json"), (b"cache-control", b"no-store")]

Fields = list[tuple[str, str]]


@post("/api/v1/access_token", request_class=HubbubRequest, include_in_schema=False)
async def access_token(request: HubbubRequest) -> Reply[Any]:
    return await _answer(request, _issue)


@post("/api/v1/revoke_token", request_class=HubbubRequest, include_in_schema=False)
async def revoke_token(request: HubbubRequest) -> Reply[Any]:
    return await _answer(request, _revoke)


async def _issue(request: HubbubRequest, app: App, fields: Fields) -> Issued:
    from hubbub.features.apps import protocol  # It brings oauthlib.

    stores, form = request.stores, dict(fields)
    grant_type = form.get("grant_type")
    shown = form.get("code" if grant_type == "authorization_code" else "refresh_token", "")
    held = await tokens.find(stores.db, app.id, shown) if shown else None
    asked = protocol.check_token_request(app, fields, held)
    if held and grant_type == "authorization_code":
        return await grants.by_code(stores, app, shown, held.account_id)
    if held and grant_type == "refresh_token":
        return await grants.by_refresh(stores, app, shown, held.account_id, asked)
    if grant_type == "client_credentials":
        return await grants.for_visitor(stores, app, asked)
    await request.limit("login", form["username"])
    return await grants.by_password(stores, app, form["username"], form["password"], asked)


async def _revoke(request: HubbubRequest, app: App, fields: Fields) -> dict[str, str]:
    """As RFC 7009 has it, an unknown token is no error."""
    token = dict(fields).get("token")
    if not token:
        raise Refused("invalid_request", "The token is missing.")
    if held := await tokens.find(request.stores.db, app.id, token):
        await grants.give_up(request.stores, held)
    return {}


async def _answer(
    request: HubbubRequest, act: Callable[[HubbubRequest, App, Fields], Awaitable[object]]
) -> Reply[Any]:
    try:
        fields = await _fields(request)
        app = await registry.authenticated(request.stores.db, *_client(request, dict(fields)))
        if app is None:
            raise Refused("invalid_client", "The client_id or the client_secret is wrong.")
        return _json(HTTPStatus.OK, await act(request, app, fields))
    except Refused as refusal:
        body = {"error": refusal.error, "error_description": str(refusal)}
        if refusal.error == "invalid_client":
            return _json(HTTPStatus.UNAUTHORIZED, body, [(b"www-authenticate", b'Basic realm="hubbub"')])
        # The standard says 400, but PRAW reads the reason only from a 200, which is what Reddit sends.
        is_malformed = refusal.error == "invalid_request"
        return _json(HTTPStatus.BAD_REQUEST if is_malformed else HTTPStatus.OK, body)


async def _fields(request: HubbubRequest) -> Fields:
    """Empty fields are left out, as RFC 6749 asks."""
    body = await request.body()
    try:
        fields = parse_qsl(body.decode(), errors="strict", max_num_fields=MAX_FIELDS)
    except ValueError:
        raise Refused(
            "invalid_request", f"The body must be a UTF-8 form of at most {MAX_FIELDS} fields."
        ) from None
    if len(dict(fields)) < len(fields):
        raise Refused("invalid_request", "A field was sent twice.")
    return fields


def _client(request: HubbubRequest, form: dict[str, str]) -> tuple[str, str]:
    """Its id and secret, from HTTP Basic or else from the form."""
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return form.get("client_id", ""), form.get("client_secret", "")
    try:
        client_id, _, secret = b64decode(encoded).decode().partition(":")
    except ValueError:
        return "", ""
    return client_id, secret


def _json(status: int, value: object, headers: Headers = ()) -> Reply[Any]:
    return Reply(int(status), [*_HEADERS, *headers], msgspec.json.encode(value))


ROUTES = [access_token, revoke_token]
