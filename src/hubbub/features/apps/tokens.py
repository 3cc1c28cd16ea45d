"""The codes and tokens that apps hold.

They are rows of `sessions`, so the statement that checks logins checks access tokens too. They are hashed
with a byte that no text holds, so none passes for a login on the website or the native API.
"""

import secrets
import time
from collections.abc import Collection
from datetime import UTC, datetime
from hashlib import sha256
from typing import NamedTuple

import msgspec

from hubbub.core.attrs import to_json
from hubbub.core.ids import from_base36, to_base36
from hubbub.features.accounts.tokens import Credential, new_token
from hubbub.features.apps import scopes
from hubbub.features.apps.models import Grant, Held, Kind
from hubbub.infra.postgres import Connection, Row, Sql

ACCESS_SECONDS = 3600
CODE_SECONDS = 600
# Of one kind, for one app and account. Past it, the oldest ends.
MAX_HELD = 100

_LIFETIMES: dict[Kind, int] = {"code": CODE_SECONDS, "access": ACCESS_SECONDS, "visitor": ACCESS_SECONDS}
# `app_id + 0` keeps a statement on the account's few rows, and off the index of a popular app's many.
_OF_APP_AND_ACCOUNT = "account_id = $1 AND app_id + 0 = $2"
_LIVE = "(expires_at IS NULL OR expires_at > now())"


class Access(NamedTuple):
    """What an access token says of itself. The hash covers all of it, so once that matches it is true."""

    credential: Credential
    scope_bits: int
    expires: int
    as_visitor: bool


class _Attrs(msgspec.Struct, omit_defaults=True):
    kind: Kind
    grant: Grant
    spent: bool = False


def access_of(token: str) -> Access | None:
    """None for what does not have an access token's form."""
    parts = token.split(".")
    if len(parts) != 5:
        return None
    bits, expires = from_base36(parts[3]) or 0, from_base36(parts[4]) or 0
    return Access(_credential(token), bits, expires, parts[2] == "v")


def new_grant_id() -> str:
    return secrets.token_hex(8)


async def issue(conn: Connection, kind: Kind, app_id: int, account_id: int, grant: Grant) -> str:
    expires = int(time.time()) + _LIFETIMES[kind] if kind in _LIFETIMES else None
    token = f"{new_token(account_id)}.{kind[0]}"
    if expires and kind != "code":
        token += f".{to_base36(scopes.bits_of(grant.scopes))}.{to_base36(expires)}"
    await conn.execute(
        f"""
        DELETE FROM sessions WHERE account_id = $1 AND token_hash = ANY (ARRAY(
            SELECT token_hash FROM sessions WHERE {_OF_APP_AND_ACCOUNT} AND attrs ->> 'kind' = $3
            ORDER BY created_at DESC OFFSET $4
        ))
        """,
        account_id,
        app_id,
        kind,
        MAX_HELD - 1,
    )
    await conn.execute(
        "INSERT INTO sessions (account_id, token_hash, app_id, expires_at, attrs) VALUES ($1, $2, $3, $4, $5)",
        *_credential(token),
        app_id,
        expires and datetime.fromtimestamp(expires, UTC),
        to_json(_Attrs(kind, grant)),
    )
    return token


async def find(sql: Sql, app_id: int, token: str) -> Held | None:
    """A live code or token, if this app was given it."""
    credential = _credential(token)
    row = await sql.fetchrow(
        f"SELECT attrs, app_id FROM sessions WHERE account_id = $1 AND token_hash = $2 AND {_LIVE}",
        *credential,
    )
    if row is None or row[1] != app_id:
        return None
    attrs = msgspec.json.decode(row[0], type=_Attrs)
    return Held(*credential, attrs.kind, attrs.grant, attrs.spent)


async def spend(conn: Connection, code: Held) -> None:
    """The row stays until it expires, so that a second use is noticed."""
    await conn.execute(
        """UPDATE sessions SET attrs = attrs || '{"spent": true}' WHERE account_id = $1 AND token_hash = $2""",
        code.account_id,
        code.token_hash,
    )


async def end_grant(conn: Connection, held: Held) -> None:
    query = "DELETE FROM sessions WHERE account_id = $1 AND attrs -> 'grant' ->> 'id' = $2"
    await conn.execute(query, held.account_id, held.grant.id)


async def end_for_account(conn: Connection, app_id: int, account_id: int) -> bool:
    query = f"DELETE FROM sessions WHERE {_OF_APP_AND_ACCOUNT} RETURNING true"
    return bool(await conn.fetch(query, account_id, app_id))


async def end_for_apps(conn: Connection, app_ids: Collection[int]) -> None:
    await conn.execute("DELETE FROM sessions WHERE app_id = ANY ($1::bigint[])", app_ids)


async def by_app(sql: Sql, account_id: int) -> list[Row]:
    """Each app that can act for the account: its id, its scopes and since when."""
    return await sql.fetch(
        f"""
        SELECT app_id, array_agg(DISTINCT scope), min(created_at)
        FROM sessions, jsonb_array_elements_text(attrs -> 'grant' -> 'scopes') AS scope
        WHERE account_id = $1 AND attrs ->> 'kind' <> 'visitor' AND NOT attrs ? 'spent' AND {_LIVE}
        GROUP BY app_id ORDER BY 3 DESC
        """,
        account_id,
    )


async def expire(sql: Sql) -> None:
    await sql.execute("DELETE FROM sessions WHERE expires_at < now()")


def _credential(token: str) -> Credential:
    digest = sha256(b"\xff" + token.encode(errors="replace")).digest()
    return Credential(from_base36(token.partition(".")[0]) or 0, digest)
