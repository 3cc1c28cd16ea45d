"""Heavy reads, taken to a replica while it keeps up and to the primary otherwise."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

import structlog

from hubbub.core.errors import Unavailable
from hubbub.infra.batching import Batcher
from hubbub.infra.breaker import Breaker
from hubbub.infra.postgres.database import Database
from hubbub.infra.postgres.primary import CONNECTION_ERRORS

T = TypeVar("T")

# How long the replica may take to catch up: while a page waits, and before it is given up for the time being.
PAGE_WAIT_SECONDS = 0.25
LONGEST_WAIT_SECONDS = 5.0
RETRY_SECONDS = 1.0
POLL_SECONDS = (0.001, 0.1)  # At first, and at most.

# The site's key keeps a replica of some other site from passing for this one's.
_POSITION = "SELECT pg_current_wal_flush_lsn(), cache_key FROM site"
_REPLAYED = "SELECT pg_is_in_recovery(), pg_last_wal_replay_lsn() >= $1 AND cache_key = $2 FROM site"

log = structlog.get_logger()


class Replica:
    def __init__(self, primary: Database, replica: Database | None) -> None:
        self._primary, self._replica = primary, replica
        self._level_at = float("-inf")  # It has all that the primary had at this time.
        self._catching_up: Batcher[None, None] = Batcher(self._catch_up)
        self._breaker = Breaker("the postgres replica", self._probe)

    def close(self) -> None:
        self._breaker.stop()
        if self._replica:
            self._replica.close()

    async def read(
        self, work: Callable[[Database], Awaitable[T]], *, stale: float = 0, wait: float = PAGE_WAIT_SECONDS
    ) -> T:
        """Runs `work` where it sees all that was committed until `stale` seconds ago. It may run twice.

        What a viewer may see must not be decided here.
        """
        if self._replica and not self._breaker.is_open:
            try:
                if time.monotonic() - self._level_at >= stale:
                    async with asyncio.timeout(wait):
                        await self._catching_up(None)
                return await work(self._replica)
            except (Unavailable, TimeoutError):
                self._breaker.suspect()
        return await work(self._primary)

    async def _probe(self) -> None:
        if self._breaker.is_open:
            await asyncio.sleep(RETRY_SECONDS)
        await self._catching_up(None)

    async def _catch_up(self, asks: list[None]) -> list[None]:
        began = time.monotonic()
        ((position, site_key),) = await self._primary.fetch(_POSITION)
        try:
            async with asyncio.timeout(LONGEST_WAIT_SECONDS):
                await self._until_replayed(position, site_key)
        except (Unavailable, *CONNECTION_ERRORS) as error:
            if not self._breaker.is_open:
                log.warning("the postgres replica is down or behind", error=repr(error.__cause__ or error))
                self._breaker.open()
            raise Unavailable("The replica is down or behind.") from error
        self._level_at = began
        return asks

    async def _until_replayed(self, position: int, site_key: str) -> None:
        assert self._replica
        pause, longest = POLL_SECONDS
        async with self._replica.connection() as conn:
            while True:
                ((is_replica, has_replayed),) = await conn.fetch(_REPLAYED, position, site_key)
                if not is_replica:
                    await self._replica.reconnect()
                    raise ConnectionError("it has become a primary")
                if has_replayed:
                    return
                await asyncio.sleep(pause)
                pause = min(2 * pause, longest)
