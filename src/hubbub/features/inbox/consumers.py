"""The inbox's work in the worker."""

import time

from hubbub.core.ids import first_id_at
from hubbub.features.inbox import models, sending, settling, store
from hubbub.features.notices import store as notices
from hubbub.features.things.models import CHANGED
from hubbub.infra.events import Batch, Consumer, Job
from hubbub.infra.stores import Stores

EXPIRED_AT_ONCE = 2000


async def deliver(batch: Batch) -> None:
    refs = {(ref[0], ref[1]) for ref in batch.of(CHANGED)}
    hidden = await settling.hidden_about(batch.stores, batch.conn, refs)
    await sending.announce(batch.conn, refs)
    await sending.announce_follows(batch)
    await notices.dismiss(batch.conn, hidden)


async def expire(stores: Stores) -> None:
    deleted = EXPIRED_AT_ONCE
    while deleted == EXPIRED_AT_ONCE:
        async with stores.db.transaction() as conn:
            deleted = await notices.expire(conn, models.KEPT_FOR, EXPIRED_AT_ONCE)
    # A day to spare, for workers whose clocks differ.
    below = first_id_at(time.time() - sending.NEWS_FOR.total_seconds() - 86_400)
    while await store.forget_announced(stores.db, below, EXPIRED_AT_ONCE):
        pass


CONSUMERS = [Consumer("inbox", deliver, pace=0.5)]
JOBS = [Job("watch inboxes", 2, settling.watch), Job("expire notices", 3600, expire)]
