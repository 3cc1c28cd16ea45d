"""Goes through a structure, stretch by stretch."""

import asyncio
import time
from collections.abc import AsyncGenerator

from hubbub.core.errors import Unavailable
from hubbub.features.health.models import Cursor, Stretch, Structure
from hubbub.infra.stores import Stores

# A repair can lose a deadlock against the worker, which looks like a brief outage.
ATTEMPTS = 3
RETRY_SECONDS = 1.0


async def sweep(
    stores: Stores, structure: Structure, *, repair: bool = False, rest: float = 0.0, after: Cursor = ()
) -> AsyncGenerator[Stretch]:
    """After each stretch it rests `rest` times as long as that took, so it slows down when the site is busy."""
    cursor: Cursor | None = after
    while cursor is not None:
        began = time.monotonic()
        stretch = await _step(stores, structure, cursor, repair)
        took = time.monotonic() - began
        yield stretch
        cursor = stretch.next
        await asyncio.sleep(rest * took)


async def _step(stores: Stores, structure: Structure, cursor: Cursor, repair: bool) -> Stretch:
    attempts_left = ATTEMPTS
    while True:
        try:
            stretch = await structure.inspect(stores, cursor)
            if repair and stretch.repair:
                await stretch.repair()
            return stretch
        except Unavailable:
            if not (attempts_left := attempts_left - 1):
                raise
            await asyncio.sleep(RETRY_SECONDS)
