"""Makes ids without a round trip."""

import asyncio
import time

from hubbub.core.ids import SEQUENCE_BITS, TIME_SHIFT, tick_at
from hubbub.infra.postgres.database import Database

LEASE_MILLISECONDS = 10 * 60 * 1000

_LEASE = """
    UPDATE id_generators SET leased_until = greatest(leased_until, $1) + $2
    WHERE number = (SELECT number FROM id_generators ORDER BY leased_until LIMIT 1)
    RETURNING number, leased_until
"""


class IdSource:
    """Leases a generator number for a stretch of id time that no one has had with that number.

    Uniqueness therefore rests on the database alone: a clock that steps back, or a process woken from a
    freeze, can make an id's time inexact but cannot repeat an id.
    """

    def __init__(self, db: Database) -> None:
        self._db = db
        self._leasing = asyncio.Lock()
        self._generator = 0
        self._until = 0
        self._last = 0  # Time and sequence as one number, so that a full sequence carries into the time.

    async def next(self) -> int:
        """Call it before opening a transaction: a new lease needs a connection of its own."""
        while True:
            step = max(tick_at(time.time()) << SEQUENCE_BITS, self._last + 1)
            tick, sequence = divmod(step, 1 << SEQUENCE_BITS)
            if tick < self._until:
                self._last = step
                return tick << TIME_SHIFT | self._generator << SEQUENCE_BITS | sequence
            async with self._leasing:
                if tick >= self._until:
                    self._generator, self._until = await self._lease(tick)
                    self._last = max(self._last, (self._until - LEASE_MILLISECONDS) << SEQUENCE_BITS)

    async def _lease(self, tick: int) -> tuple[int, int]:
        async with self._db.confirmed(), self._db.transaction() as conn:
            # Two processes that chose the same number would put the second's ids a whole lease into the future.
            await conn.execute("SELECT pg_advisory_xact_lock(hashtext('id_generators'))")
            ((number, until),) = await conn.fetch(_LEASE, tick, LEASE_MILLISECONDS)
        return number, until
