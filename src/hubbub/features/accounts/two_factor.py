"""One-time codes from an authenticator app (TOTP), and recovery codes. Each works once."""

import secrets
import time
from hashlib import sha256

import pyotp
from msgspec import Struct
from pyotp.utils import strings_equal

from hubbub.core.errors import Conflict, Invalid
from hubbub.infra.postgres import Connection, Sql

RECOVERY_CODES = 10
# Steps of 30 s either side of now, for slow typing and clocks that are a little off.
DRIFT_STEPS = 1
MAX_CODE = 100
WRONG_CODE = "That code is wrong, or has been used. Wait for the next one and try again."

_RECOVERY_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # No two look alike.


class Status(Struct, frozen=True):
    enabled: bool = False
    recovery_codes_left: int = 0


class Enrolment(Struct, frozen=True):
    secret: str
    uri: str


async def status(sql: Sql, account_id: int) -> Status:
    query = "SELECT confirmed, cardinality(recovery_hashes) FROM second_factors WHERE account_id = $1"
    row = await sql.fetchrow(query, account_id)
    return Status(*row) if row else Status()


def enrolment(secret: str, username: str, site_name: str) -> Enrolment:
    # Apps split the label at its colon.
    return Enrolment(
        secret, pyotp.TOTP(secret).provisioning_uri(username, issuer_name=site_name.replace(":", ""))
    )


async def begin(sql: Sql, account_id: int) -> str:
    """Returns the secret. Logging in does not change until `confirm`."""
    secret = pyotp.random_base32()
    begun = await sql.fetchval(
        """
        INSERT INTO second_factors AS f (account_id, secret) VALUES ($1, $2)
        ON CONFLICT (account_id) DO UPDATE SET secret = $2 WHERE NOT f.confirmed RETURNING true
        """,
        account_id,
        secret,
    )
    if not begun:
        raise Conflict("Two-factor login is on already.")
    return secret


async def confirm(conn: Connection, account_id: int, code: str) -> list[str]:
    """Turns two-factor login on, and returns its recovery codes."""
    query = "SELECT secret FROM second_factors WHERE account_id = $1 AND NOT confirmed FOR UPDATE"
    secret = await conn.fetchval(query, account_id)
    if secret is None:
        raise Conflict("Two-factor login is not being set up. It may be on already.")
    step = _step_of(secret, _plain(code))
    if step is None:
        raise Invalid("code", "That code is wrong. Check that your device's clock is right.")
    query = "UPDATE second_factors SET confirmed = true, last_step = $2 WHERE account_id = $1"
    await conn.execute(query, account_id, step)
    return await replace_recovery_codes(conn, account_id)


async def replace_recovery_codes(conn: Connection, account_id: int) -> list[str]:
    codes = [
        "-".join("".join(secrets.choice(_RECOVERY_LETTERS) for _ in range(4)) for _ in range(4))
        for _ in range(RECOVERY_CODES)
    ]
    query = "UPDATE second_factors SET recovery_hashes = $2 WHERE account_id = $1"
    await conn.execute(query, account_id, [_digest(_plain(code)) for code in codes])
    return codes


async def spend_code(conn: Connection, account_id: int, typed: str) -> bool:
    """Whether it was a good code of either kind."""
    row = await conn.fetchrow(
        """
        SELECT secret, last_step, recovery_hashes FROM second_factors
        WHERE account_id = $1 AND confirmed FOR UPDATE
        """,
        account_id,
    )
    if row is None:
        return False
    secret, last_step, hashes = row
    code = _plain(typed)
    step = _step_of(secret, code) or 0
    if step <= last_step and _digest(code) not in hashes:
        return False
    await conn.execute(
        """
        UPDATE second_factors SET last_step = greatest(last_step, $2),
            recovery_hashes = array_remove(recovery_hashes, $3)
        WHERE account_id = $1
        """,
        account_id,
        step,
        _digest(code),
    )
    return True


async def remove(sql: Sql, account_id: int) -> bool:
    """Returns whether it was on."""
    query = "DELETE FROM second_factors WHERE account_id = $1 RETURNING confirmed"
    return bool(await sql.fetchval(query, account_id))


def _step_of(secret: str, code: str) -> int | None:
    totp = pyotp.TOTP(secret)
    now = int(time.time()) // totp.interval
    steps = range(now + DRIFT_STEPS, now - DRIFT_STEPS - 1, -1)
    return next((step for step in steps if strings_equal(totp.generate_otp(step), code)), None)


def _plain(typed: str) -> str:
    return "".join(filter(str.isalnum, typed[:MAX_CODE])).lower()


def _digest(code: str) -> bytes:
    return sha256(code.encode()).digest()
