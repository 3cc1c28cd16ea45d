"""What a process holds open, and hands to every feature."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import structlog

from hubbub.core.errors import Unavailable
from hubbub.infra.postgres import Database
from hubbub.infra.postgres.id_source import IdSource
from hubbub.infra.postgres.replica import Replica
from hubbub.infra.settings import Settings
from hubbub.infra.valkey import Valkey

T = TypeVar("T")

COMMAND_STATEMENT_SECONDS = 600.0

log = structlog.get_logger()


class Stores:
    def __init__(
        self, settings: Settings, db: Database, valkey: Valkey, replica: Database | None = None
    ) -> None:
        self.settings = settings
        self.db = db
        self.replica = Replica(db, replica)
        self.valkey = valkey
        self.ids = IdSource(db)
        self._parts: dict[object, Any] = {}
        self._timers: list[asyncio.Task[None]] = []

    def part(self, make: Callable[["Stores"], T]) -> T:
        """This process's one instance of a cache or batcher, made on first use."""
        part: T | None = self._parts.get(make)
        if part is None:
            part = self._parts[make] = make(self)
        return part

    def every(self, seconds: float, work: Callable[[], Awaitable[object]]) -> None:
        """Repeats `work` in this process until the stores close. A failure does not end the repeats."""

        async def repeat() -> None:
            while True:
                await asyncio.sleep(seconds)
                try:
                    await work()
                except Unavailable:
                    continue
                except Exception:
                    log.exception("timer failed", work=work.__qualname__)

        self._timers.append(asyncio.create_task(repeat()))

    async def close(self) -> None:
        for timer in self._timers:
            timer.cancel()
        await asyncio.gather(*self._timers, return_exceptions=True)
        await self.valkey.close()
        self.replica.close()
        self.db.close()


@asynccontextmanager
async def open_stores(
    settings: Settings, *, statement_seconds: float = COMMAND_STATEMENT_SECONDS
) -> AsyncIterator[Stores]:
    """Connections are made on first use, so this works while a store is down."""
    if not settings.database_url or not settings.valkey_url:
        raise ValueError("The servers' addresses must be known before the stores are opened.")
    db = await Database.connect(settings.database_url, statement_seconds=statement_seconds)
    replica = None
    if url := settings.database_replica_url:
        replica = await Database.connect(url, statement_seconds=statement_seconds, replica=True)
    stores = Stores(settings, db, Valkey(settings.valkey_url, db), replica)
    try:
        yield stores
    finally:
        await stores.close()
