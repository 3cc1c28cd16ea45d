"""An account's optional email address. It counts only once a link sent to it has been followed."""

import time
from datetime import timedelta

from msgspec import Struct

from hubbub.core.errors import NotFound
from hubbub.features.accounts import tokens
from hubbub.infra.events import emit
from hubbub.infra.postgres import Connection, Sql

# (account, which mail, the Unix time of the request)
MAIL_REQUESTED = "mail_requested"
VERIFY_MAIL, RESET_MAIL = 1, 2

# The purposes of tickets.
VERIFY = "verify email"
RESET = "reset password"

BETWEEN_RESET_MAILS = timedelta(minutes=2)
MAX_ACCOUNTS_MAILED = 5


class Addresses(Struct, frozen=True):
    verified: str | None = None
    unverified: str | None = None


async def of_account(sql: Sql, account_id: int, *, lock: bool = False) -> Addresses:
    query = "SELECT verified, unverified FROM account_emails WHERE account_id = $1"
    row = await sql.fetchrow(query + " FOR UPDATE" * lock, account_id)
    return Addresses(*row) if row else Addresses()


async def accounts_with(sql: Sql, address: str) -> list[int]:
    query = "SELECT account_id FROM account_emails WHERE lower(verified) = lower($1) LIMIT $2"
    return [id_ for (id_,) in await sql.fetch(query, address, MAX_ACCOUNTS_MAILED)]


async def propose(conn: Connection, account_id: int, address: str) -> None:
    """An earlier verified address stays in use until the new one is verified."""
    await conn.execute(
        """
        INSERT INTO account_emails (account_id, unverified) VALUES ($1, $2)
        ON CONFLICT (account_id) DO UPDATE SET unverified = $2
        """,
        account_id,
        address,
    )
    await tokens.revoke_tickets(conn, VERIFY, account_id)
    await emit(conn, MAIL_REQUESTED, [(account_id, VERIFY_MAIL, int(time.time()))])


async def verify(conn: Connection, ticket: str) -> None:
    account_id = await tokens.peek_ticket(conn, VERIFY, ticket) or 0
    await of_account(conn, account_id, lock=True)
    if await tokens.redeem_ticket(conn, VERIFY, ticket) is None:
        raise NotFound("link")
    await conn.execute(
        """
        UPDATE account_emails SET verified = unverified, unverified = NULL
        WHERE account_id = $1 AND unverified IS NOT NULL
        """,
        account_id,
    )
    await _revoke_links(conn, account_id)


async def request_reset(conn: Connection, account_id: int) -> None:
    """Does nothing without a verified address, or soon after the last request."""
    due = await conn.fetchval(
        """
        UPDATE account_emails SET reset_asked_at = now()
        WHERE account_id = $1 AND verified IS NOT NULL AND reset_asked_at < now() - $2::interval
        RETURNING true
        """,
        account_id,
        BETWEEN_RESET_MAILS,
    )
    if due:
        await emit(conn, MAIL_REQUESTED, [(account_id, RESET_MAIL, int(time.time()))])


async def remove(conn: Connection, account_id: int) -> None:
    await conn.execute("DELETE FROM account_emails WHERE account_id = $1", account_id)
    await _revoke_links(conn, account_id)


async def _revoke_links(conn: Connection, account_id: int) -> None:
    for purpose in (VERIFY, RESET):
        await tokens.revoke_tickets(conn, purpose, account_id)
