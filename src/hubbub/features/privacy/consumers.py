"""Deletion and retention, in the worker."""

from hubbub.features.privacy import departures, retention
from hubbub.infra.events import Consumer, Job

CONSUMERS = [
    # One step to a transaction: the step for uploads opens another, which must not wait for this one's locks.
    Consumer("departures", departures.take_steps, batch_size=1),
    Consumer("retention", retention.note_deletions, pace=1.0, batch_size=10_000),
]
JOBS = [
    Job("purge deleted text", 3600, retention.purge_due),
    Job("go over deleted accounts", 600, departures.go_over_again),
]
