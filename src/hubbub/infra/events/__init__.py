"""Events: appended in the writer's transaction, and handled at least once by the worker."""

from hubbub.infra.events.models import Batch, Consumer, Event, Job, partition_of
from hubbub.infra.events.outbox import emit, emitted

__all__ = ["Batch", "Consumer", "Event", "Job", "emit", "emitted", "partition_of"]
