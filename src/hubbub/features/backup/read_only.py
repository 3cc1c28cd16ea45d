"""Read-only mode, in which a site moves with no write lost.

A process trusts its reading of the mode for a moment only, and asks both before it takes a write on and before it
acknowledges one. So a last backup need only wait that moment out, however many processes there are.
"""

import asyncio
import math
import time

from hubbub.core.errors import Unavailable
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts.admins import record
from hubbub.features.siteadmin.authority import acting_as
from hubbub.infra.batching import SingleFlight
from hubbub.infra.postgres import Sql
from hubbub.infra.stores import Stores

TRUSTED_SECONDS = 1.0
# After the switch, writes that were under way may still be acknowledged for this long at most.
SETTLE_SECONDS = 3.0
RETRY_SECONDS = 60


class ReadOnly(Unavailable):
    def __init__(self, outcome: str) -> None:
        super().__init__(
            f"This site is read-only for maintenance, so {outcome}. You can still read it. Try again later.",
            retry_after=RETRY_SECONDS,
        )


async def seconds_on(sql: Sql) -> float | None:
    """How long the site has been read-only, or None if it takes writes."""
    seconds: float | None = await sql.fetchval(
        "SELECT extract(epoch FROM clock_timestamp() - read_only_since)::float8 FROM site"
    )
    return seconds


async def switch(stores: Stores, on: bool, admin: Viewer | None = None) -> None:
    """Writes resume at once, and have stopped once `settled` returns. With no `admin`, it is the operator who switches."""
    async with acting_as(stores, admin) if admin else stores.db.transaction() as conn:
        await conn.execute(
            "UPDATE site SET read_only_since = CASE WHEN $1 THEN coalesce(read_only_since, clock_timestamp()) END",
            on,
        )
        if admin:
            await record(conn, admin.id, "change_settings", f"read-only: {'on' if on else 'off'}")


async def settled(sql: Sql) -> None:
    """If the site is read-only, returns once no process acknowledges a write any more."""
    if (seconds := await seconds_on(sql)) is not None:
        await asyncio.sleep(SETTLE_SECONDS - seconds)


class WriteGate:
    """Get it with `stores.part(WriteGate)`."""

    def __init__(self, stores: Stores) -> None:
        self._db = stores.db
        self._seconds_on: float | None = None
        self._read_at = -math.inf
        self._flight: SingleFlight[None, None] = SingleFlight()

    async def before_writing(self) -> int:
        """Returns what `before_acknowledging` takes."""
        # No write is refused on an old reading.
        oldest = time.monotonic() - (TRUSTED_SECONDS if self._seconds_on is None else 0)
        if self._read_at < oldest:
            await self._refresh(oldest)
        if self._seconds_on is not None:
            raise ReadOnly("nothing was saved")
        return self._db.before_writing()

    async def before_acknowledging(self, timeline: int) -> None:
        if timeline:
            await self._db.confirm(timeline)
        if self._read_at < (oldest := time.monotonic() - TRUSTED_SECONDS):
            await self._refresh(oldest)
        seconds = self._seconds_on
        if seconds is not None and seconds + TRUSTED_SECONDS >= SETTLE_SECONDS:
            raise ReadOnly("your change may not be kept")

    async def _refresh(self, oldest: float) -> None:
        while self._read_at < oldest:
            await self._flight.join(None, self._read)

    async def _read(self) -> None:
        began = time.monotonic()
        self._seconds_on = await seconds_on(self._db)
        self._read_at = began
