"""The worker: every feature's consumers and periodic jobs."""

import asyncio
from collections.abc import Sequence

from hubbub.core.errors import Problem
from hubbub.infra.events import Consumer
from hubbub.infra.events.runner import run_consumers
from hubbub.infra.events.scheduler import run_jobs
from hubbub.infra.metrics.reporter import reporting
from hubbub.infra.settings import Settings
from hubbub.infra.stores import open_stores
from hubbub.runtime.discovery import declared_by_features

STATEMENT_SECONDS = 50.0
JOBS = "jobs"


def all_consumers() -> list[Consumer]:
    return declared_by_features("consumers", "CONSUMERS")


async def run(settings: Settings, only: Sequence[str] = ()) -> None:
    """Runs until cancelled. `only` names queues, and `jobs` for the periodic jobs."""
    consumers = all_consumers()
    names = sorted([JOBS, *(consumer.queue for consumer in consumers)])
    if unknown := sorted(set(only) - set(names)):
        raise Problem(f"The worker has no part named {', '.join(unknown)}. It has {', '.join(names)}.")
    wanted = only or names
    async with (
        open_stores(settings, statement_seconds=STATEMENT_SECONDS) as stores,
        reporting(stores, "worker"),
        asyncio.TaskGroup() as tasks,
    ):
        tasks.create_task(run_consumers(stores, [c for c in consumers if c.queue in wanted]))
        if JOBS in wanted:
            tasks.create_task(run_jobs(stores, declared_by_features("consumers", "JOBS")))
