"""Apps, and what they are given."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from hubbub.core.errors import Problem
from hubbub.core.ids import time_of, to_base36

AppType = Literal["script", "web"]
# A visitor token is an access token that acts for nobody. It is kept under the app's owner.
Kind = Literal["code", "refresh", "access", "visitor"]


class App(Struct, frozen=True):
    id: int
    owner_id: int
    name: str
    type: AppType
    redirect_uri: str | None

    @property
    def client_id(self) -> str:
        return to_base36(self.id)


class AppOut(Struct, frozen=True):
    """An app as its owner sees it."""

    client_id: str
    name: str
    type: AppType
    redirect_uri: str | None
    created_at: datetime

    @classmethod
    def of(cls, app: App) -> "AppOut":
        return cls(app.client_id, app.name, app.type, app.redirect_uri, time_of(app.id))


class Grant(Struct, frozen=True, omit_defaults=True):
    """One act of consent. Its code, its refresh token and their access tokens all carry it."""

    id: str
    scopes: list[str]
    permanent: bool = False
    challenge: str | None = None  # PKCE's, with its method.
    method: str | None = None


class Held(Struct, frozen=True):
    """A code or a token that an app holds."""

    account_id: int
    token_hash: bytes
    kind: Kind
    grant: Grant
    spent: bool


class Issued(Struct, frozen=True, omit_defaults=True):
    access_token: str
    token_type: str
    expires_in: int
    scope: str
    refresh_token: str | None = None


class Allowed(Struct, frozen=True):
    """An app that can act for a member now."""

    client_id: str
    name: str
    scopes: list[str]
    since: datetime


class Refused(Problem):
    """`error` is one of RFC 6749's codes."""

    def __init__(self, error: str, message: str) -> None:
        super().__init__(message)
        self.error = error
