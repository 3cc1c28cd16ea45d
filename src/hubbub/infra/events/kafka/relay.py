"""Moves events from the outbox to Kafka, and leaves a receipt for each message."""

import asyncio
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

import msgspec
from aiokafka import AIOKafkaProducer

from hubbub.infra.events import outbox, receipts
from hubbub.infra.events.kafka import client
from hubbub.infra.events.kafka.topics import Topics
from hubbub.infra.events.models import Consumer
from hubbub.infra.events.outbox import ORDINARY, RELAYED, Bundle
from hubbub.infra.events.runner import POLL_SECONDS
from hubbub.infra.events.sharing import Membership
from hubbub.infra.stores import Stores

EVENTS_AT_ONCE = 20_000
# Few enough that a receipt fits one page.
MESSAGE_EVENTS = 800


async def run_relay(stores: Stores, consumers: Sequence[Consumer]) -> None:
    """Runs until cancelled. Several relays divide the partitions among themselves."""
    membership = Membership(stores.db, ["relay"])
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(membership.run())
        await client.keep_running(partial(_relay, stores, consumers, membership))


async def _relay(stores: Stores, consumers: Sequence[Consumer], membership: Membership) -> None:
    by_queue = {consumer.queue: consumer for consumer in consumers}
    await stores.part(Topics).create(list(by_queue))
    producer = AIOKafkaProducer(
        **client.options(stores.settings.kafka_brokers), acks="all", enable_idempotence=True
    )
    async with client.opened(producer):
        while True:
            queues = await outbox.queues_with_work(stores.db, list(by_queue), [ORDINARY])
            moved = [await _move(stores, producer, by_queue[q], membership.parts("relay")) for q in queues]
            if max(moved, default=0) < EVENTS_AT_ONCE:
                await asyncio.sleep(POLL_SECONDS)


async def _move(stores: Stores, producer: AIOKafkaProducer, consumer: Consumer, parts: Sequence[int]) -> int:
    """If this fails after sending, the events stay in the outbox, and the messages have no receipts."""
    topic = await stores.part(Topics).name(consumer.queue)
    async with stores.db.transaction() as conn:
        parts = await outbox.lock(conn, f"relay {consumer.queue}", parts)
        taken = await outbox.take(conn, consumer.queue, parts, [ORDINARY], EVENTS_AT_ONCE)
        bundles = list(_merged(consumer, taken))
        async with client.calling():
            sending = [
                await producer.send(
                    topic,
                    msgspec.msgpack.encode(client.Message(each.id, each.topic, each.events)),
                    key=str(each.part).encode(),
                    partition=each.part,
                )
                for each in bundles
            ]
            sent = await asyncio.gather(*sending)
        if any(record.offset < 0 for record in sent):
            raise client.KafkaDown("Kafka did not say where it put a message.")
        await receipts.insert(
            conn,
            [
                each._replace(
                    lane=RELAYED,
                    events=[(key,) for key in {event[0] for event in each.events}],
                    kafka_topic=topic,
                    kafka_offset=record.offset,
                )
                for each, record in zip(bundles, sent, strict=True)
            ],
        )
    return sum(bundle.size for bundle in bundles)


def _merged(consumer: Consumer, bundles: Sequence[Bundle]) -> Iterator[Bundle]:
    """Joins bundles that follow each other in a partition, up to what the consumer takes at once."""
    most = min(MESSAGE_EVENTS, consumer.batch_size)
    if consumer.undivided:
        bundles = [bundle._replace(part=0) for bundle in bundles]
    in_order = sorted(bundles, key=lambda bundle: (bundle.part, bundle.id))
    for _, alike in groupby(in_order, lambda bundle: (bundle.part, bundle.topic, bundle.attempts)):
        first, *rest = alike
        events = list(first.events)
        for bundle in rest:
            if len(events) + bundle.size > most:
                yield first.holding(events)
                first, events = bundle, []
            events += bundle.events
        yield first.holding(events)
