"""Argon2id, in threads, a few at a time."""

import asyncio
import unicodedata

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from hubbub.infra.batching import Throttle
from hubbub.infra.stores import Stores

# 19 MiB and two passes on one thread: costly to guess at, yet a burst of logins cannot exhaust a small server.
_HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
AT_ONCE = 2
PATIENCE_SECONDS = 20.0


async def hash_password(stores: Stores, password: str) -> str:
    async with stores.part(_throttle):
        return await asyncio.to_thread(_HASHER.hash, _as_bytes(password))


async def verify_password(stores: Stores, stored: str | None, password: str) -> bool:
    if stored is None:
        return False
    try:
        async with stores.part(_throttle):
            return await asyncio.to_thread(_HASHER.verify, stored, _as_bytes(password))
    except VerifyMismatchError:
        return False


def _as_bytes(password: str) -> bytes:
    # Keyboards differ in how they compose an accented letter.
    return unicodedata.normalize("NFC", password).encode(errors="surrogatepass")


def _throttle(_: Stores) -> Throttle:
    return Throttle(AT_ONCE, PATIENCE_SECONDS)
