"""Giving apps their tokens, and taking them back.

Each change locks the member's account, as a change of password does, so no token outlives what ended its grant.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from msgspec.structs import replace

from hubbub.core.errors import NotFound, Unauthorized
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import actions, two_factor
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts import tokens as sessions
from hubbub.features.apps import registry, scopes, tokens
from hubbub.features.apps.models import Allowed, App, Grant, Held, Issued, Kind, Refused
from hubbub.infra.postgres import Connection, Sql
from hubbub.infra.stores import Stores


async def by_password(stores: Stores, app: App, username: str, password: str, asked: list[str]) -> Issued:
    """With two-factor login, the password is followed by a colon and a code."""
    owner = await accounts.find(stores.db, username)
    if owner is None or owner.id != app.owner_id:
        raise _invalid("A script logs in only as the account that registered it.")
    code = ""
    if (await two_factor.status(stores.db, owner.id)).enabled:
        password, _, code = password.rpartition(":")

    async def issue(conn: Connection, account_id: int) -> Issued:
        await _require_standing(conn, app, account_id)
        return await _access(conn, "access", app, account_id, Grant(tokens.new_grant_id(), asked))

    try:
        return await actions.prove(stores, username, password, code, issue)
    except Unauthorized:
        raise _invalid("The password is wrong. With two-factor login, send PASSWORD:CODE.") from None


async def for_visitor(stores: Stores, app: App, asked: list[str]) -> Issued:
    grant = Grant(tokens.new_grant_id(), [name for name in scopes.named(asked) if name in scopes.OF_VISITORS])
    if not grant.scopes:
        raise Refused("invalid_scope", "Client credentials can only read.")
    async with _locked(stores, app.owner_id) as conn:
        await _require_standing(conn, app, app.owner_id)
        return await _access(conn, "visitor", app, app.owner_id, grant)


async def allow(stores: Stores, viewer: Viewer, app: App, grant: Grant) -> str:
    """Returns the code that the app trades for its tokens."""
    gate.enforce(gate.refusal_to_write(viewer))
    async with _locked(stores, viewer.id) as conn:
        await _require_standing(conn, app, viewer.id)
        return await tokens.issue(conn, "code", app.id, viewer.id, grant)


async def by_code(stores: Stores, app: App, code: str, account_id: int) -> Issued:
    """A code that comes twice may have been stolen, so its second use ends what its first one gave."""
    async with _locked(stores, account_id) as conn:
        held = await _still_held(conn, app, code, account_id)
        if not held.spent:
            await tokens.spend(conn, held)
            grant = Grant(held.grant.id, held.grant.scopes)
            issued = await _access(conn, "access", app, account_id, grant)
            if held.grant.permanent:
                return replace(
                    issued, refresh_token=await tokens.issue(conn, "refresh", app.id, account_id, grant)
                )
            return issued
        await tokens.end_grant(conn, held)
    raise _invalid("This code has been used.")


async def by_refresh(stores: Stores, app: App, token: str, account_id: int, asked: list[str]) -> Issued:
    """The refresh token stays the same: PRAW would forget a new one at its next start."""
    async with _locked(stores, account_id) as conn:
        held = await _still_held(conn, app, token, account_id)
        return await _access(conn, "access", app, account_id, Grant(held.grant.id, asked))


async def give_up(stores: Stores, held: Held) -> None:
    """An access token ends alone. A code or a refresh token takes its access tokens along."""
    async with _locked(stores, held.account_id) as conn:
        if held.kind in ("code", "refresh"):
            await tokens.end_grant(conn, held)
        else:
            await sessions.close_session(conn, sessions.Credential(held.account_id, held.token_hash))


async def allowed_by(sql: Sql, account_id: int) -> list[Allowed]:
    rows = await tokens.by_app(sql, account_id)
    apps = await registry.by_ids(sql, [row[0] for row in rows])
    return [
        Allowed(apps[id_].client_id, apps[id_].name, scopes.named(names), since)
        for id_, names, since in rows
        if id_ in apps
    ]


async def withdraw(stores: Stores, viewer: Viewer, client_id: str) -> None:
    async with _locked(stores, viewer.id) as conn:
        if not await tokens.end_for_account(conn, registry.id_of(client_id), viewer.id):
            raise NotFound("app")


@asynccontextmanager
async def _locked(stores: Stores, account_id: int) -> AsyncIterator[Connection]:
    async with stores.db.transaction() as conn:
        await accounts.lock_password_hash(conn, account_id)
        yield conn


async def _still_held(conn: Connection, app: App, token: str, account_id: int) -> Held:
    await _require_standing(conn, app, account_id)
    held = await tokens.find(conn, app.id, token)
    if held is None:
        raise _invalid("This grant has been revoked.")
    return held


async def _require_standing(conn: Connection, app: App, account_id: int) -> None:
    if not await registry.hold(conn, app.id):
        raise _invalid("This app has been deleted.")
    found = await accounts.by_ids(conn, {account_id, app.owner_id})
    for id_, who in ((account_id, "The account"), (app.owner_id, "The app's owner")):
        if id_ not in found or found[id_].state != "active":
            raise _invalid(f"{who} is not active on this site.")


async def _access(conn: Connection, kind: Kind, app: App, account_id: int, grant: Grant) -> Issued:
    token = await tokens.issue(conn, kind, app.id, account_id, grant)
    return Issued(token, "bearer", tokens.ACCESS_SECONDS, " ".join(grant.scopes))


def _invalid(message: str) -> Refused:
    return Refused("invalid_grant", message)
