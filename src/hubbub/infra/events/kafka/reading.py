"""Fetches the messages that receipts name, and passes over any others."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import OffsetOutOfRangeError

from hubbub.infra.events.kafka import client
from hubbub.infra.events.models import Event
from hubbub.infra.events.outbox import Bundle

FETCH_MILLISECONDS = 500
ONCE_SECONDS = 20.0

_decode = msgspec.msgpack.Decoder(client.Message).decode


def new_consumer(brokers: Sequence[str], **options: Any) -> AIOKafkaConsumer:
    return AIOKafkaConsumer(
        **client.options(brokers),
        enable_auto_commit=False,
        auto_offset_reset="none",
        fetch_max_wait_ms=FETCH_MILLISECONDS // 5,
        max_partition_fetch_bytes=256 * 1024,
        **options,
    )


def partition(receipt: Bundle) -> TopicPartition:
    return TopicPartition(receipt.kafka_topic, receipt.part)


async def read_once(brokers: Sequence[str], receipts: Sequence[Bundle]) -> dict[int, Sequence[Event]]:
    """Outside any group."""
    consumer = new_consumer(brokers)
    async with client.opened(consumer), client.calling(ONCE_SECONDS):
        topics = await consumer.topics()
        if not (receipts := [receipt for receipt in receipts if receipt.kafka_topic in topics]):
            return {}
        consumer.assign(list(set(map(partition, receipts))))
        return await read(consumer, receipts)


async def read(consumer: AIOKafkaConsumer, receipts: Sequence[Bundle]) -> dict[int, Sequence[Event]]:
    """Events by their receipt's id. The consumer's partitions fetch nothing before or after."""
    ids = {(partition(receipt), receipt.kafka_offset or 0): receipt.id for receipt in receipts}
    wanted: defaultdict[TopicPartition, list[int]] = defaultdict(list)
    for place, offset in sorted(ids, reverse=True):
        wanted[place].append(offset)
    found: dict[int, Sequence[Event]] = {}

    def passed(place: TopicPartition, offset: int) -> None:
        offsets = wanted[place]
        while offsets and offsets[-1] <= offset:
            offsets.pop()
        if offsets:
            consumer.seek(place, offsets[-1])
            consumer.resume(place)
        else:
            consumer.pause(place)
            del wanted[place]

    try:
        for place in list(wanted):
            passed(place, -1)
        while wanted:
            try:
                fetched = await consumer.getmany(*wanted, timeout_ms=FETCH_MILLISECONDS)
            except OffsetOutOfRangeError as error:
                for place, offset in error.args[0].items():
                    passed(place, offset)
                continue
            for place, records in fetched.items():
                for record in records:
                    if id_ := ids.get((place, record.offset)):
                        # A topic that was made anew has other messages at the same offsets.
                        with suppress(msgspec.DecodeError, TypeError):
                            if (message := _decode(record.value)).id == id_:
                                found[id_] = message.events
                passed(place, records[-1].offset)
            if not fetched:
                for place, end in (await consumer.end_offsets(list(wanted))).items():
                    # Either Kafka has nothing so far on, or a rebalance moved the position.
                    passed(place, wanted[place][0] if end <= wanted[place][-1] else -1)
    finally:
        consumer.pause(*consumer.assignment())
    return found
