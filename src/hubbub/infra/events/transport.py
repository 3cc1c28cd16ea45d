"""What differs between the ways that events reach the runner."""

from collections.abc import Mapping, Sequence

from hubbub.core.errors import Problem
from hubbub.infra.events.models import ALL_PARTS, Consumer, Event
from hubbub.infra.events.outbox import LANES, Bundle
from hubbub.infra.stores import Stores

LEFT_IN_KAFKA = (
    "Some events are still in Kafka, and HUBBUB_KAFKA_BROKERS is not set. "
    "Run `hubbub kafka recall` with it set, to bring them back."
)


class Transport:
    """A command's: it takes any event of any free partition, and belongs to no group. Workers have their own."""

    lanes: Sequence[int] = LANES

    def __init__(self, stores: Stores) -> None:
        self.stores = stores

    async def run(self) -> None:
        """Keeps a worker's place among the others, until cancelled."""

    def parts(self, consumer: Consumer) -> Sequence[int]:
        """This process's share. Two may claim a partition for a while: its lock lets in one at a time."""
        return ALL_PARTS

    async def read(self, receipts: Sequence[Bundle]) -> Mapping[int, Sequence[Event]]:
        """The events of each receipt, by its id. Those that Kafka does not have are left out."""
        settings = self.stores.settings
        if not settings.kafka_brokers:
            raise Problem(LEFT_IN_KAFKA)
        from hubbub.infra.events.kafka import reading  # Its library is optional.

        return await reading.read_once(settings.kafka_brokers, receipts)

    async def acknowledge(self, consumer: Consumer, handled: Sequence[Bundle]) -> None:
        """Called once the handler's transaction has committed."""
