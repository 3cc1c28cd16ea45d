"""Keeps inboxes and affinity in step with what members do."""

from hubbub.features.feeds import fanout, signals
from hubbub.infra.events import Consumer, Job

CONSUMERS = [
    # A second's posts reach an inbox in one write.
    Consumer("fanout", fanout.fan_out, pace=1.0, batch_size=2000),
    Consumer("wide_fanout", fanout.continue_fanouts, pace=0, batch_size=20),
    Consumer("affinity", signals.take_signals, pace=1.0, batch_size=20_000),
]
JOBS = [Job("expire fan-out records", 3600, fanout.expire)]
