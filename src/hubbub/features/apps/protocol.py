"""Has oauthlib judge OAuth requests. It cannot wait for a database, so it is handed what was read beforehand.

Import this module where it is used: a site with no apps should not hold oauthlib in memory.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode

from oauthlib import oauth2
from oauthlib.common import Request, add_params_to_uri

from hubbub.features.apps import tokens
from hubbub.features.apps.models import App, Grant, Held, Refused
from hubbub.features.apps.scopes import EVERYTHING, SCOPES, named

Fields = Sequence[tuple[str, str]]

MAX_STATE = 1000
MAX_CHALLENGE = 128

_GRANT_TYPES: dict[str, Any] = {
    "password": oauth2.ResourceOwnerPasswordCredentialsGrant,
    "client_credentials": oauth2.ClientCredentialsGrant,
    "authorization_code": oauth2.AuthorizationCodeGrant,
    "refresh_token": oauth2.RefreshTokenGrant,
}
# oauthlib makes every field an attribute of its request, so a caller must not be able to send `scopes` or `client`.
_FIELDS = frozenset(
    "client_id code code_challenge code_challenge_method code_verifier duration grant_type password "  # noqa: SIM905
    "redirect_uri refresh_token response_type scope state username".split()
)


class _Facts(oauth2.RequestValidator):
    def __init__(self, app: App, held: Held | None = None) -> None:
        self._app = app
        self._held = held

    def authenticate_client(self, request: Any, *_: Any, **__: Any) -> bool:
        request.client = self._app
        return request.client_id in (None, self._app.client_id)

    def validate_client_id(self, client_id: str, request: Any, *_: Any, **__: Any) -> bool:
        return self.authenticate_client(request)

    def validate_grant_type(self, client_id: str, grant_type: str, *_: Any, **__: Any) -> bool:
        return grant_type != "password" or self._app.type == "script"

    def validate_response_type(self, client_id: str, response_type: str, *_: Any, **__: Any) -> bool:
        return response_type == "code"

    def validate_user(self, *_: Any, **__: Any) -> bool:
        """The password is checked afterwards, in the transaction that makes the token."""
        return True

    def get_default_scopes(self, client_id: str, request: Any, *_: Any, **__: Any) -> list[str]:
        """An app that wants a member's consent must say what for."""
        return [EVERYTHING] if request.grant_type else []

    def validate_scopes(self, client_id: str, scopes: list[str], *_: Any, **__: Any) -> bool:
        return bool(scopes) and all(name in SCOPES or name == EVERYTHING for name in scopes)

    def get_default_redirect_uri(self, *_: Any, **__: Any) -> str:
        return self._app.redirect_uri or ""

    def validate_redirect_uri(self, client_id: str, redirect_uri: str, *_: Any, **__: Any) -> bool:
        return redirect_uri == self._app.redirect_uri

    def confirm_redirect_uri(self, client_id: str, code: str, redirect_uri: str, *_: Any, **__: Any) -> bool:
        return self.validate_redirect_uri(client_id, redirect_uri)

    def validate_code(self, *_: Any, **__: Any) -> bool:
        return self._held is not None and self._held.kind == "code"

    def get_code_challenge(self, *_: Any, **__: Any) -> Any:
        return self._held and self._held.grant.challenge

    def get_code_challenge_method(self, *_: Any, **__: Any) -> Any:
        return self._held and self._held.grant.method

    def is_pkce_required(self, client_id: str, request: Any) -> bool:
        """A verifier for a code that had no challenge means that someone took the challenge out."""
        return request.code_verifier is not None

    def validate_refresh_token(self, *_: Any, **__: Any) -> bool:
        return self._held is not None and self._held.kind == "refresh"

    def get_original_scopes(self, *_: Any, **__: Any) -> list[str]:
        return self._held.grant.scopes if self._held else []

    def is_within_original_scope(self, request_scopes: list[str], *_: Any, **__: Any) -> bool:
        return EVERYTHING in self.get_original_scopes() and self.validate_scopes("", request_scopes)


def check_token_request(app: App, fields: Fields, held: Held | None) -> list[str]:
    """Returns the scopes asked for. `app` has shown its secret; `held` is the code or refresh token it sent."""
    request = _request(fields)
    if request.grant_type not in _GRANT_TYPES:
        raise Refused("unsupported_grant_type", f"The grant_type must be one of {', '.join(_GRANT_TYPES)}.")
    with _refusing():
        _GRANT_TYPES[request.grant_type](_Facts(app, held)).validate_token_request(request)
    return _tidy(request.scopes or [])


def check_consent_request(app: App, fields: Fields) -> Grant:
    """What the app asks a member for."""
    request, sent = _request(fields), dict(fields)
    with _refusing():
        oauth2.AuthorizationCodeGrant(_Facts(app)).validate_authorization_request(request)
    duration = sent.get("duration", "temporary")
    if duration not in ("temporary", "permanent"):
        raise Refused("invalid_request", "The duration must be temporary or permanent.")
    if not 0 < len(sent.get("state", "")) <= MAX_STATE:
        raise Refused("invalid_request", f"The state must have 1 to {MAX_STATE:,} characters.")
    if len(sent.get("code_challenge", "")) > MAX_CHALLENGE:
        raise Refused("invalid_request", f"The code_challenge has over {MAX_CHALLENGE} characters.")
    return Grant(
        tokens.new_grant_id(),
        _tidy(request.scopes),
        duration == "permanent",
        request.code_challenge,
        request.code_challenge and request.code_challenge_method,
    )


def way_back(app: App, **answer: str) -> str:
    address: str = add_params_to_uri(app.redirect_uri or "", list(answer.items()))
    return address


def _request(fields: Fields) -> Any:
    # Reddit takes commas between scopes, too.
    known = [
        (name, " ".join(value.replace(",", " ").split()) if name == "scope" else value)
        for name, value in fields
        if name in _FIELDS and value
    ]
    for name, value in known:
        if name.startswith("code_") and not (value.isascii() and value.isprintable()):
            raise Refused("invalid_request", f"The {name} must be ASCII.")
    return Request("/", "POST", urlencode(known, errors="replace"))


def _tidy(asked: list[str]) -> list[str]:
    return [EVERYTHING] if EVERYTHING in asked else named(asked)


_WORDS = {
    "invalid_grant": "The code or the refresh token is wrong, has expired or has been revoked.",
    "invalid_scope": "A scope is missing, unknown, or more than was allowed.",
    "unauthorized_client": "This type of app cannot use that grant or response type.",
    "unsupported_response_type": "The response_type must be code.",
    "invalid_client": "The client_id is not that of this app.",
}


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except oauth2.OAuth2Error as refusal:
        error = refusal.error or "invalid_request"
        raise Refused(error, refusal.description or _WORDS.get(error, error)) from None
