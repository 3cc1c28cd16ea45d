"""Keeps a flood of events about one thing, such as a hot thread, from delaying those about others."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from hubbub.infra.events import outbox
from hubbub.infra.events.models import Consumer, Event
from hubbub.infra.events.outbox import DEFERRED, Bundle, Delivery
from hubbub.infra.postgres import Connection


async def apply(conn: Connection, consumer: Consumer, bundles: Sequence[Bundle]) -> list[Delivery]:
    """Returns what to handle now, and defers the rest. No event is deferred twice."""
    deliveries = [Delivery(each.topic, event, each.attempts) for each in bundles for event in each.events]
    # A batch with room to spare, or with events that were deferred, keeps nobody waiting.
    if (
        not consumer.quota
        or len(deliveries) < consumer.batch_size
        or any(b.lane == DEFERRED for b in bundles)
    ):
        return deliveries
    now = []
    later: defaultdict[str, list[Event]] = defaultdict(list)
    used: Counter[int] = Counter()
    for delivery in deliveries:
        key = delivery.event[0]
        used[key] += 1
        if used[key] <= consumer.quota or delivery.attempts:
            now.append(delivery)
        else:
            later[delivery.topic].append(delivery.event)
    for topic, events in later.items():
        await outbox.defer(conn, consumer.queue, topic, events, min(bundle.due_at for bundle in bundles))
    return now
