"""What features declare to the worker, in their `consumers` module, as `CONSUMERS` and `JOBS`."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TypeAlias

from msgspec import Struct

from hubbub.core.ids import TIME_SHIFT
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores

# A few integers that name what changed. The first chooses the partition; a topic's events have one length.
Event: TypeAlias = Sequence[int]

PARTITIONS = 8
ALL_PARTS = tuple(range(PARTITIONS))


def partition_of(key: int) -> int:
    # An id's low bits are nearly always zero, so its time is mixed in.
    return (key ^ key >> TIME_SHIFT) % PARTITIONS


class Batch(Struct):
    stores: Stores
    conn: Connection  # What the handler writes here commits together with the acknowledgement.
    by_topic: Mapping[str, Sequence[Event]]

    def of(self, *topics: str) -> list[Event]:
        return [event for topic in topics for event in self.by_topic.get(topic, ())]


class Consumer(Struct, frozen=True):
    """Handles one queue. Rows of the `routes` table, added by migrations, say which topics feed it."""

    queue: str
    handle: Callable[[Batch], Awaitable[None]]
    # The least time between batches while the queue keeps up: a longer one folds more changes into a write.
    pace: float = 0.1
    batch_size: int = 2000
    # While the queue is behind, the most events of one batch that may share a first number, such as a post's id.
    # The rest wait behind everything else.
    quota: int | None = None
    # Whether one worker takes all partitions, for a handler that compares events in its memory.
    undivided: bool = False


class Job(Struct, frozen=True):
    """Periodic work, run by one worker at a time."""

    name: str
    every: float
    run: Callable[[Stores], Awaitable[object]]
