"""The recount: a slow, endless `rebuild` that does a few stretches a run and remembers where it was."""

from contextlib import aclosing

import structlog

from hubbub.features.health.models import Structure
from hubbub.features.health.structures import STRUCTURES
from hubbub.features.health.sweep import sweep
from hubbub.infra.events import Job
from hubbub.infra.stores import Stores

EVERY_SECONDS = 600
STRETCHES_A_RUN = 10
REST = 49.0  # So it keeps one connection busy a fiftieth of the time.

log = structlog.get_logger()


async def recount(stores: Stores) -> None:
    for structure in STRUCTURES:
        await _go_on(stores, structure)


async def _go_on(stores: Stores, structure: Structure) -> None:
    after = await stores.db.fetchval("SELECT cursor FROM recounts WHERE structure = $1", structure.name)
    left = STRETCHES_A_RUN
    async with aclosing(sweep(stores, structure, repair=True, rest=REST, after=after or ())) as stretches:
        async for stretch in stretches:
            if drifts := stretch.drifts:
                log.warning("drift repaired", structure=structure.name, count=len(drifts), first=drifts[0])
            await stores.db.execute(
                """
                INSERT INTO recounts AS r (structure, cursor, repaired) VALUES ($1, $2, $3)
                ON CONFLICT (structure) DO UPDATE SET cursor = $2, repaired = r.repaired + $3
                """,
                structure.name,
                stretch.next or (),
                len(drifts),
            )
            if not (left := left - 1):
                return


JOBS = [Job("recount", EVERY_SECONDS, recount)]
