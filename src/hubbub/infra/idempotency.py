"""Idempotency keys: a repeated request returns what the first one created."""

import hashlib
from typing import NamedTuple

import msgspec

from hubbub.core.errors import Invalid
from hubbub.infra.postgres import Connection, Sql

MAX_KEY = 255


class Claim(NamedTuple):
    key: str
    digest: bytes


def claim_for(key: str | None, *request: object) -> Claim | None:
    """`request` is whatever makes two requests the same one: the target and the parsed body."""
    if key is None or not (key := key.strip()):
        return None
    if len(key) > MAX_KEY or not key.isprintable():
        raise Invalid("Idempotency-Key", f"An Idempotency-Key is at most {MAX_KEY} printable characters.")
    return Claim(key, hashlib.sha256(msgspec.msgpack.encode(request, order="sorted")).digest())


async def earlier_result(conn: Connection, account_id: int, claim: Claim | None, new_id: int) -> int | None:
    """Claims the key for `new_id`, or returns the id that it already stands for.

    Call it first in the transaction that creates the item. A concurrent repeat waits here for that
    transaction's end, and takes the key over if it rolls back.
    """
    if claim is None:
        return None
    ((digest, created_id),) = await conn.fetch(
        """
        INSERT INTO idempotency_keys AS k (account_id, key, digest, created_id) VALUES ($1, $2, $3, $4)
        ON CONFLICT (account_id, key) DO UPDATE SET digest = k.digest
        RETURNING digest, created_id
        """,
        account_id,
        *claim,
        new_id,
    )
    if digest != claim.digest:
        raise Invalid("Idempotency-Key", "This Idempotency-Key was already used for a different request.")
    return None if created_id == new_id else int(created_id)


async def expire(sql: Sql) -> None:
    await sql.execute("DELETE FROM idempotency_keys WHERE created_at < now() - interval '1 day'")
