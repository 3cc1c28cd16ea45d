"""Login tokens and single-use tickets. Only their hashes are stored."""

import secrets
from datetime import timedelta
from hashlib import sha256
from typing import NamedTuple

from hubbub.core.attrs import to_json
from hubbub.core.ids import from_base36, to_base36
from hubbub.infra.postgres import Sql


class Credential(NamedTuple):
    """A token names its account, so that checking it reads one shard."""

    account_id: int
    token_hash: bytes


def new_token(account_id: int) -> str:
    return f"{to_base36(account_id)}.{secrets.token_urlsafe(24)}"


def credential_of(token: str) -> Credential:
    """A malformed token gives a credential that matches nothing."""
    return Credential(from_base36(token.partition(".")[0]) or 0, _digest(token))


async def open_session(sql: Sql, account_id: int, **attrs: object) -> str:
    token = new_token(account_id)
    await sql.execute(
        "INSERT INTO sessions (account_id, token_hash, attrs) VALUES ($1, $2, $3)",
        *credential_of(token),
        to_json(attrs),
    )
    return token


async def close_session(sql: Sql, credential: Credential) -> None:
    await sql.execute("DELETE FROM sessions WHERE account_id = $1 AND token_hash = $2", *credential)


async def close_all_sessions(sql: Sql, account_id: int, *, keep: bytes = b"") -> None:
    """API tokens too. `keep` is the hash of the one to spare."""
    await sql.execute("DELETE FROM sessions WHERE account_id = $1 AND token_hash <> $2", account_id, keep)


async def issue_ticket(
    sql: Sql, purpose: str, lifetime: timedelta, account_id: int = 0, issuer_id: int | None = None
) -> str:
    """`issuer_id` is the admin who hands it on, if any."""
    token = secrets.token_urlsafe(24)
    await sql.execute(
        """
        INSERT INTO tickets (token_hash, purpose, account_id, expires_at, issuer_id)
        VALUES ($1, $2, $3, now() + $4::interval, $5)
        """,
        _digest(token),
        purpose,
        account_id,
        lifetime,
        issuer_id,
    )
    return token


_LIVE_TICKET = "FROM tickets WHERE token_hash = $1 AND purpose = $2 AND expires_at > now()"


async def peek_ticket(sql: Sql, purpose: str, token: str) -> int | None:
    """The account that a live ticket was issued for (0 for none), without using it up."""
    account_id: int | None = await sql.fetchval(f"SELECT account_id {_LIVE_TICKET}", _digest(token), purpose)
    return account_id


async def redeem_ticket(sql: Sql, purpose: str, token: str) -> int | None:
    account_id: int | None = await sql.fetchval(
        f"DELETE {_LIVE_TICKET} RETURNING account_id", _digest(token), purpose
    )
    return account_id


async def revoke_tickets(sql: Sql, purpose: str, account_id: int = 0) -> None:
    await sql.execute("DELETE FROM tickets WHERE purpose = $1 AND account_id = $2", purpose, account_id)


async def revoke_all_tickets(sql: Sql, account_id: int) -> None:
    await sql.execute("DELETE FROM tickets WHERE $1 IN (account_id, issuer_id)", account_id)


async def revoke_issued_tickets(sql: Sql, issuer_id: int) -> None:
    await sql.execute("DELETE FROM tickets WHERE issuer_id = $1", issuer_id)


async def expire_tickets(sql: Sql) -> None:
    await sql.execute("DELETE FROM tickets WHERE expires_at < now()")


def _digest(token: str) -> bytes:
    return sha256(token.encode(errors="replace")).digest()
