"""Clears what accounts leave behind."""

from hubbub.features.accounts import tokens
from hubbub.infra import idempotency
from hubbub.infra.events import Job

JOBS = [
    Job("expire tickets", 3600, lambda stores: tokens.expire_tickets(stores.db)),
    Job("expire idempotency keys", 600, lambda stores: idempotency.expire(stores.db)),
]
