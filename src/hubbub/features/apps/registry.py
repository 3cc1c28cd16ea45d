"""Registering and deleting apps. Only the hash of a secret is stored."""

import re
import secrets
from collections.abc import Collection
from hashlib import sha256
from urllib.parse import urlsplit

from hubbub.core import text
from hubbub.core.errors import Conflict, Invalid, NotFound
from hubbub.core.ids import from_base36
from hubbub.core.links import MAX_URL, domain_of
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.apps import tokens
from hubbub.features.apps.models import App, AppOut, AppType
from hubbub.infra.postgres import Connection, Sql
from hubbub.infra.stores import Stores

MAX_APPS = 25
MAX_NAME = 60

_COLUMNS = "id, owner_id, name, type, redirect_uri"
# With no user name, which would let one host pass for another on the consent page.
_REDIRECT = re.compile(
    r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d{1,5})?([/?]([\w.~!$&'()*+,;=:@/?-]|%[0-9a-f]{2})*)?",
    re.ASCII | re.IGNORECASE,
)


async def register(
    stores: Stores, viewer: Viewer, name: str, type_: AppType, redirect_uri: str
) -> tuple[App, str]:
    """Returns the app and its secret."""
    gate.enforce(gate.refusal_to_write(viewer))
    name = text.line("name", name, most=MAX_NAME, required=True)
    app = App(await stores.ids.next(), viewer.id, name, type_, _checked_redirect(redirect_uri, type_))
    secret = secrets.token_urlsafe(24)
    async with stores.db.transaction() as conn:
        await accounts.lock_password_hash(conn, viewer.id)
        if len(await owned_by(conn, viewer.id)) >= MAX_APPS:
            raise Conflict(f"An account has at most {MAX_APPS} apps. Delete one first.", field="name")
        await conn.execute(
            f"INSERT INTO apps ({_COLUMNS}, secret_hash) VALUES ($1, $2, $3, $4, $5, $6)",
            *(app.id, app.owner_id, app.name, app.type, app.redirect_uri, _digest(secret)),
        )
    return app, secret


async def owned_by(sql: Sql, account_id: int) -> list[AppOut]:
    rows = await sql.fetch(f"SELECT {_COLUMNS} FROM apps WHERE owner_id = $1 ORDER BY id DESC", account_id)
    return [AppOut.of(App(*row)) for row in rows]


async def by_ids(sql: Sql, ids: Collection[int]) -> dict[int, App]:
    rows = await sql.fetch(f"SELECT {_COLUMNS} FROM apps WHERE id = ANY ($1::bigint[])", ids)
    return {row[0]: App(*row) for row in rows}


async def authenticated(sql: Sql, client_id: str, secret: str) -> App | None:
    query = f"SELECT {_COLUMNS} FROM apps WHERE id = $1 AND secret_hash = $2"
    row = await sql.fetchrow(query, id_of(client_id), _digest(secret))
    return App(*row) if row else None


async def hold(conn: Connection, app_id: int) -> bool:
    """Holds off the app's deletion until the transaction ends. False if that has happened."""
    return bool(await conn.fetchval("SELECT true FROM apps WHERE id = $1 FOR KEY SHARE", app_id))


async def delete(stores: Stores, viewer: Viewer, client_id: str) -> None:
    """Every token that anyone gave it ends."""
    async with stores.db.transaction() as conn:
        query = "DELETE FROM apps WHERE id = $1 AND owner_id = $2 RETURNING id"
        app_id = await conn.fetchval(query, id_of(client_id), viewer.id)
        if app_id is None:
            raise NotFound("app")
        await tokens.end_for_apps(conn, [app_id])


async def erase(conn: Connection, owner_id: int) -> None:
    rows = await conn.fetch("DELETE FROM apps WHERE owner_id = $1 RETURNING id", owner_id)
    await tokens.end_for_apps(conn, [app_id for (app_id,) in rows])


def id_of(client_id: str) -> int:
    return from_base36(client_id.strip()) or 0


def _checked_redirect(typed: str, type_: AppType) -> str | None:
    """It is kept as typed, since an app must repeat it exactly."""
    address = text.line("redirect_uri", typed, most=MAX_URL, required=type_ == "web")
    try:
        if address and not (_REDIRECT.fullmatch(address) and domain_of(urlsplit(address).hostname or "")):
            raise ValueError(address)
    except ValueError:
        raise Invalid(
            "redirect_uri",
            "The redirect_uri must be a whole http:// or https:// address in ASCII, with no user name or #.",
        ) from None
    return address or None


def _digest(secret: str) -> bytes:
    return sha256(secret.encode(errors="replace")).digest()
