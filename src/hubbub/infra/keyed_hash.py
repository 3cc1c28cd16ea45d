"""Hashes under the site's secret, for values such as addresses that must not be stored."""

from hashlib import blake2b

from hubbub.infra.stores import Stores


class KeyedHash:
    def __init__(self, stores: Stores) -> None:
        self._db = stores.db
        self._secret = b""

    async def of(self, value: str) -> int:
        """A positive number that fits a bigint."""
        if not self._secret:
            self._secret = await self._db.fetchval("SELECT secret FROM site")
        digest = blake2b(value.encode(errors="replace"), key=self._secret, digest_size=8).digest()
        return int.from_bytes(digest) >> 1
