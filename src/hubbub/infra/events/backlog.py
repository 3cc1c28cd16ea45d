"""Bounds the outbox, by refusing writes whose events the worker is too far behind on."""

import time
from collections.abc import Mapping

import structlog

from hubbub.core.errors import Unavailable
from hubbub.infra.batching import SingleFlight
from hubbub.infra.postgres import Database

# For a queue that may have to sit out a long outage of Valkey while writes go on.
ROOMY = 2_000_000
# Each process can pass a limit by this many writes. Counting them, not seconds, costs a quiet site nothing.
WRITES_BETWEEN_LOOKS = 2000
RETRY_SECONDS = 2

# A row holds at least one event, so no more rows than the limit need reading.
_FULL_QUEUE = """
    SELECT r.queue FROM unnest($1::text[], $2::int[]) AS given (topic, most) JOIN routes r USING (topic)
    WHERE most <= (SELECT sum(size) FROM (SELECT size FROM outbox WHERE queue = r.queue LIMIT most) AS some_rows)
    LIMIT 1
"""

log = structlog.get_logger()


class Backlog:
    """`limits` gives, for each topic that a write leads to, how many events may wait in a queue that it feeds."""

    def __init__(self, db: Database, limits: Mapping[str, int]) -> None:
        self._db = db
        self._limits = limits
        self._allowed = 0
        self._refusing_until = 0.0
        self._looking: SingleFlight[None, None] = SingleFlight()

    async def admit(self, writes: int = 1) -> None:
        """Call it before taking a connection."""
        while self._allowed <= 0:
            if time.monotonic() < self._refusing_until:
                raise Unavailable("The site is catching up on earlier writes.", retry_after=RETRY_SECONDS)
            await self._looking.join(None, self._look)
        self._allowed -= writes

    async def _look(self) -> None:
        if queue := await self._db.fetchval(_FULL_QUEUE, list(self._limits), list(self._limits.values())):
            log.warning("queue full, refusing writes", queue=queue)
            self._refusing_until = time.monotonic() + RETRY_SECONDS
        else:
            self._allowed = WRITES_BETWEEN_LOOKS
