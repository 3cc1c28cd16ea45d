"""A topic for each queue, with a consumer group of the same name."""

import hashlib
from collections.abc import Sequence
from functools import partial

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import TopicAlreadyExistsError, for_code

from hubbub.infra.batching import SingleFlight
from hubbub.infra.events.kafka import client
from hubbub.infra.events.models import PARTITIONS
from hubbub.infra.stores import Stores

RETENTION_DAYS = 7
REPLICAS = 3
CREATE_SECONDS = 30.0

_IDENTITY = """
    SELECT system_identifier, (SELECT oid FROM pg_database WHERE datname = current_database())
    FROM pg_control_system()
"""


class Topics:
    """Get it with `stores.part(Topics)`."""

    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._prefix: str | None = None
        self._creating: SingleFlight[tuple[str, ...], None] = SingleFlight()

    async def name(self, queue: str) -> str:
        """Made from what no dump carries along, so a restored site has its own. A standby has the same."""
        if not self._prefix:
            (row,) = await self._stores.db.fetch(_IDENTITY)
            identity = f"{row[0]} {row[1]} {self._stores.settings.public_url}"
            self._prefix = f"hubbub-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
        return f"{self._prefix}-{queue}"

    async def create(self, queues: Sequence[str]) -> None:
        """Those that are missing."""
        await self._creating.join(tuple(queues), partial(self._create, queues))

    async def _create(self, queues: Sequence[str]) -> None:
        names = {await self.name(queue) for queue in queues}
        admin = AIOKafkaAdminClient(**client.options(self._stores.settings.kafka_brokers))
        async with client.opened(admin), client.calling(CREATE_SECONDS):
            if missing := names - set(await admin.list_topics()):
                brokers = len((await admin.describe_cluster())["brokers"])
                response = await admin.create_topics([_new(name, brokers) for name in sorted(missing)])
                for name, code, *reason in response.topic_errors:
                    if code not in (0, TopicAlreadyExistsError.errno):
                        raise for_code(code)(name, *reason)


def _new(name: str, brokers: int) -> NewTopic:
    replicas = min(brokers, REPLICAS)
    config = {
        "cleanup.policy": "delete",
        "retention.ms": RETENTION_DAYS * 86_400_000,
        "retention.bytes": -1,
        # Only whole segments expire.
        "segment.ms": 86_400_000,
        "min.insync.replicas": min(replicas, 2),
        "unclean.leader.election.enable": "false",
    }
    if replicas < REPLICAS:
        # Kafka counts on copies rather than on its disk, and the outbox lets go of what Kafka acknowledges.
        config["flush.messages"] = 1
    return NewTopic(
        name, PARTITIONS, replicas, topic_configs={key: str(each) for key, each in config.items()}
    )
