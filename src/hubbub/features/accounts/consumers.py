"""Sends accounts their mail, and clears what they leave behind."""

from hubbub.features.accounts import mailer, tokens
from hubbub.infra import idempotency
from hubbub.infra.events import Consumer, Job

# One at a time, so that a mail that fails sends no other twice.
CONSUMERS = [Consumer("mail", mailer.send_requested, batch_size=1)]

JOBS = [
    Job("expire tickets", 3600, lambda stores: tokens.expire_tickets(stores.db)),
    Job("expire idempotency keys", 600, lambda stores: idempotency.expire(stores.db)),
]
