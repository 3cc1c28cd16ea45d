"""The worker: every feature's consumers and periodic jobs."""

import asyncio
from collections.abc import Sequence

from hubbub.core.errors import Problem
from hubbub.infra.events import Consumer
from hubbub.infra.events.runner import run_consumers
from hubbub.infra.events.scheduler import run_jobs
from hubbub.infra.events.sharing import SharedOutbox
from hubbub.infra.events.transport import Transport
from hubbub.infra.metrics.reporter import reporting
from hubbub.infra.settings import Settings
from hubbub.infra.stores import Stores, open_stores
from hubbub.runtime.discovery import declared_by_features

STATEMENT_SECONDS = 50.0
JOBS = "jobs"
RELAY = "relay"


def all_consumers() -> list[Consumer]:
    return declared_by_features("consumers", "CONSUMERS")


async def run(settings: Settings, only: Sequence[str] = ()) -> None:
    """Runs until cancelled. `only` names queues, `jobs` for the periodic jobs, and `relay`."""
    consumers = all_consumers()
    names = sorted([JOBS, RELAY, *(consumer.queue for consumer in consumers)])
    if unknown := sorted(set(only) - set(names)):
        raise Problem(f"The worker has no part named {', '.join(unknown)}. It has {', '.join(names)}.")
    if set(only) == {RELAY} and not settings.kafka_brokers:
        raise Problem("The relay has nothing to do unless HUBBUB_KAFKA_BROKERS is set.")
    wanted = only or names
    async with (
        open_stores(settings, statement_seconds=STATEMENT_SECONDS) as stores,
        reporting(stores, "worker"),
        asyncio.TaskGroup() as tasks,
    ):
        mine = [consumer for consumer in consumers if consumer.queue in wanted]
        if settings.kafka_brokers:
            transport = _through_kafka(stores, tasks, mine, consumers if RELAY in wanted else [])
        else:
            transport = SharedOutbox(stores, mine)
        tasks.create_task(transport.run())
        tasks.create_task(run_consumers(stores, mine, transport))
        if JOBS in wanted:
            tasks.create_task(run_jobs(stores, declared_by_features("consumers", "JOBS")))


def _through_kafka(
    stores: Stores, tasks: asyncio.TaskGroup, mine: Sequence[Consumer], relayed: Sequence[Consumer]
) -> Transport:
    from hubbub.infra.events.kafka import groups, relay  # Its library is optional.

    if relayed:
        tasks.create_task(relay.run_relay(stores, relayed))
    return groups.Groups(stores, mine)
