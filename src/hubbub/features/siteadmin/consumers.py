"""Runs sweeps, and forgets old takedown requests."""

from hubbub.features.siteadmin import sweeper, takedowns
from hubbub.infra.events import Consumer, Job

CONSUMERS = [Consumer("sweeps", sweeper.take_steps, batch_size=1)]
JOBS = [Job("expire takedown requests", 3600, lambda stores: takedowns.expire(stores.db))]
