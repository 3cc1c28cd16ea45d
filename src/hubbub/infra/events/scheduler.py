"""Periodic jobs. The `jobs` table decides who runs one, and shows its last failure."""

import asyncio
from collections.abc import Sequence

import structlog

from hubbub.core.errors import Unavailable
from hubbub.infra.events.models import Job
from hubbub.infra.stores import Stores

LONGEST_NAP_SECONDS = 60.0

log = structlog.get_logger()


async def run_jobs(stores: Stores, jobs: Sequence[Job]) -> None:
    """Runs until cancelled."""
    async with asyncio.TaskGroup() as tasks:
        for job in jobs:
            tasks.create_task(_repeat(stores, job))


async def _repeat(stores: Stores, job: Job) -> None:
    while True:
        await asyncio.sleep(min(job.every, LONGEST_NAP_SECONDS))
        try:
            await _run_if_due(stores, job)
        except Unavailable:
            continue


async def _run_if_due(stores: Stores, job: Job) -> None:
    due = await stores.db.fetchval(
        """
        INSERT INTO jobs (name, started_at) VALUES ($1, now())
        ON CONFLICT (name) DO UPDATE SET started_at = now()
        WHERE jobs.started_at <= now() - make_interval(secs => $2)
        RETURNING true
        """,
        job.name,
        job.every,
    )
    if not due:
        return
    failure = None
    try:
        await job.run(stores)
    except Exception as error:
        log.exception("job failed", job=job.name)
        failure = repr(error)
    await stores.db.execute(
        "UPDATE jobs SET finished_at = now(), error = $2 WHERE name = $1", job.name, failure
    )
