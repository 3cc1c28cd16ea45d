"""Keeps inboxes and affinity in step with what members do."""

from hubbub.features.feeds import fanout, signals
from hubbub.infra.events import Consumer, Job

CONSUMERS = [
    Consumer("fanout", fanout.fan_out, batch_size=500),
    Consumer("wide_fanout", fanout.continue_fanouts, pace=0, batch_size=20),
    Consumer("affinity", signals.take_signals, pace=1.0, batch_size=20_000),
]
JOBS = [Job("expire fan-out records", 3600, fanout.expire)]
