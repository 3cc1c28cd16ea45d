"""A worker's transport with Kafka: consumer groups divide the partitions, and Kafka holds the events."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from functools import partial

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition

from hubbub.infra.events.kafka import client, reading
from hubbub.infra.events.kafka.topics import Topics
from hubbub.infra.events.models import Consumer, Event
from hubbub.infra.events.outbox import DEFERRED, RELAYED, Bundle
from hubbub.infra.events.transport import Transport
from hubbub.infra.stores import Stores

# How long a killed or frozen worker's partitions wait for the others. Brokers allow no less by default.
SESSION_MILLISECONDS = 6000
JOIN_SECONDS = 30.0
COMMIT_SECONDS = 1.0


class _Member(ConsumerRebalanceListener):  # type: ignore[misc]
    """This worker in one queue's group."""

    def __init__(self, brokers: Sequence[str], topic: str) -> None:
        self.topic = topic
        self.parts: list[int] = []
        self.handled: dict[TopicPartition, int] = {}
        self.turn = asyncio.Lock()
        self.consumer: AIOKafkaConsumer = reading.new_consumer(
            brokers,
            group_id=topic,
            session_timeout_ms=SESSION_MILLISECONDS,
            heartbeat_interval_ms=SESSION_MILLISECONDS // 3,
        )
        self.consumer.subscribe([topic], listener=self)

    def on_partitions_revoked(self, _: Collection[TopicPartition]) -> None:
        self.parts = []

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self.consumer.pause(*assigned)
        for place in assigned:
            self.consumer.seek(place, 0)  # Receipts say where to read, so no position needs looking up.
        self.parts = sorted(place.partition for place in assigned)

    async def keep_up(self) -> None:
        """Commits offsets, which serve Kafka's own tools: a commit that fails loses or repeats nothing."""
        async with client.calling(JOIN_SECONDS), self.turn:
            # It fetches nothing, but tells the client that this worker lives, and raises the client's errors.
            await self.consumer.getmany()
        handled, self.handled = self.handled, {}
        if offsets := {place: end for place, end in handled.items() if place.partition in self.parts}:
            try:
                async with client.calling():
                    await self.consumer.commit(offsets)
            except client.KafkaDown:
                self.handled = offsets | self.handled


class Groups(Transport):
    lanes = (RELAYED, DEFERRED)

    def __init__(self, stores: Stores, consumers: Sequence[Consumer]) -> None:
        super().__init__(stores)
        self._queues = [consumer.queue for consumer in consumers]
        self._members: dict[str, _Member] = {}

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for queue in self._queues:
                tasks.create_task(client.keep_running(partial(self._belong, queue)))

    async def _belong(self, queue: str) -> None:
        topics = self.stores.part(Topics)
        await topics.create(self._queues)
        member = _Member(self.stores.settings.kafka_brokers, await topics.name(queue))
        async with client.opened(member.consumer, JOIN_SECONDS):
            self._members[queue] = member
            try:
                while True:
                    await asyncio.sleep(COMMIT_SECONDS)
                    await member.keep_up()
            finally:
                del self._members[queue]

    def parts(self, consumer: Consumer) -> Sequence[int]:
        member = self._members.get(consumer.queue)
        return member.parts if member else ()

    async def read(self, receipts: Sequence[Bundle]) -> Mapping[int, Sequence[Event]]:
        member = self._members.get(receipts[0].queue)
        # They are in another topic if the site's address or database has changed since.
        if not member or any(receipt.kafka_topic != member.topic for receipt in receipts):
            return await super().read(receipts)
        async with client.calling(), member.turn:
            return await reading.read(member.consumer, receipts)

    async def acknowledge(self, consumer: Consumer, handled: Sequence[Bundle]) -> None:
        if member := self._members.get(consumer.queue):
            for receipt in handled:
                if receipt.kafka_topic == member.topic and receipt.kafka_offset is not None:
                    place = reading.partition(receipt)
                    member.handled[place] = max(member.handled.get(place, 0), receipt.kafka_offset + 1)
