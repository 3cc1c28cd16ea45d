"""Spares requests the wait for a store that is known not to answer."""

import asyncio
from collections.abc import Awaitable, Callable

import structlog

PROBE_PAUSE_SECONDS = 0.1

log = structlog.get_logger()


class Breaker:
    """While it is open, callers fail at once, and one probe in the background waits for the store instead."""

    def __init__(self, store: str, probe: Callable[[], Awaitable[object]]) -> None:
        self.is_open = False
        self._store = store
        self._probe = probe
        self._probing: asyncio.Task[None] | None = None

    def suspect(self) -> None:
        """Opens it if a probe fails too: one slow call says little about the next."""
        if self._probing is None:
            self._probing = asyncio.create_task(self._probe_until_answered())

    def open(self) -> None:
        self.is_open = True
        self.suspect()

    def stop(self) -> None:
        if self._probing:
            self._probing.cancel()

    async def _probe_until_answered(self) -> None:
        while True:
            try:
                await self._probe()
                break
            except Exception:
                self.is_open = True
                await asyncio.sleep(PROBE_PAUSE_SECONDS)
        if self.is_open:
            log.info(f"{self._store} is back")
        self.is_open, self._probing = False, None
