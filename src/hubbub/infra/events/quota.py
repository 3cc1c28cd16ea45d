"""Keeps a flood of events about one thing, such as a hot thread, from delaying those about others."""

from collections import Counter, defaultdict

from hubbub.infra.events import outbox
from hubbub.infra.events.models import Consumer, Event
from hubbub.infra.events.outbox import DEFERRED, Bundle
from hubbub.infra.postgres import Connection


async def apply(conn: Connection, consumer: Consumer, bundles: list[Bundle]) -> list[Bundle]:
    """Returns what to handle now, and defers the rest. No event is deferred twice."""
    if not consumer.quota or sum(bundle.size for bundle in bundles) < consumer.batch_size:
        return bundles
    # Deferred events get only the room that is left, so nobody is waiting behind them.
    if any(bundle.lane == DEFERRED for bundle in bundles):
        return bundles
    now = []
    later: defaultdict[str, list[Event]] = defaultdict(list)
    used: Counter[int] = Counter()
    for bundle in bundles:
        allowed: list[Event] = []
        for event in bundle.events:
            used[event[0]] += 1
            within = used[event[0]] <= consumer.quota or bundle.attempts
            (allowed if within else later[bundle.topic]).append(event)
        if allowed:
            now.append(bundle if len(allowed) == bundle.size else bundle.holding(allowed))
    for topic, events in later.items():
        await outbox.defer(conn, consumer.queue, topic, events, min(bundle.due_at for bundle in bundles))
    return now
