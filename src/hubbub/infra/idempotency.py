"""Idempotency keys: a repeated request returns what the first one created."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from hubbub.core.errors import Invalid
from hubbub.infra.postgres import Connection, Sql, columns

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
    (earlier,) = await earlier_results(conn, [(account_id, claim, new_id)])
    if isinstance(earlier, Invalid):
        raise earlier
    return earlier


async def earlier_results(
    conn: Connection, requests: Sequence[tuple[int, Claim | None, int]]
) -> list[int | Invalid | None]:
    """`earlier_result` for several requests at once, each with the refusal that it would have raised."""
    # The first request with a key claims it. Sorted, so that concurrent transactions lock in the same order.
    firsts = {(by, claim.key): (by, *claim, new_id) for by, claim, new_id in reversed(requests) if claim}
    if not firsts:
        return [None] * len(requests)
    rows = await conn.fetch(
        """
        INSERT INTO idempotency_keys AS k (account_id, key, digest, created_id)
        SELECT * FROM unnest($1::bigint[], $2::text[], $3::bytea[], $4::bigint[])
        ON CONFLICT (account_id, key) DO UPDATE SET digest = k.digest
        RETURNING account_id, key, digest, created_id
        """,
        *columns(sorted(firsts.values())),
    )
    held = {(by, key): (digest, created_id) for by, key, digest, created_id in rows}

    def result(account_id: int, claim: Claim, new_id: int) -> int | Invalid | None:
        digest, created_id = held[account_id, claim.key]
        if digest != claim.digest:
            return Invalid(
                "Idempotency-Key", "This Idempotency-Key was already used for a different request."
            )
        return None if created_id == new_id else int(created_id)

    return [result(by, claim, new_id) if claim else None for by, claim, new_id in requests]


async def expire(sql: Sql) -> None:
    await sql.execute("DELETE FROM idempotency_keys WHERE created_at < now() - interval '1 day'")
