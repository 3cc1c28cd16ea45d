"""Moderation's work in the worker."""

from hubbub.features.moderation.screening import screen
from hubbub.infra.events import Consumer

CONSUMERS = [Consumer("screening", screen, batch_size=500)]
