"""Moderation's work in the worker."""

from hubbub.features.moderation import reviews, spam
from hubbub.features.moderation.screening import screen, work_off_backlogs
from hubbub.features.notices import conversations
from hubbub.features.notices import store as notices
from hubbub.features.things import store as things
from hubbub.features.things.models import CHANGED, WRITTEN
from hubbub.infra.events import Batch, Consumer, Job, emit


async def follow_changes(batch: Batch) -> None:
    conn = batch.conn
    items = (
        await things.load(conn, {(ref[0], ref[1]) for ref in batch.of(CHANGED)}, with_text=False)
    ).values()
    await reviews.follow_states(conn, items)
    # An edit made while its item was hidden is screened when the item comes back.
    await emit(conn, WRITTEN, [t.ref for t in items if t.state == "visible" and t.screened < t.revision])
    # What rules wrote about an item may quote it.
    deleted = [thing.ref for thing in items if thing.state == "deleted"]
    await notices.withdraw_about(conn, deleted)
    await conversations.delete_about(conn, deleted)


CONSUMERS = [
    Consumer("screening", screen, pace=0.25, batch_size=500, quota=100),
    Consumer("automod", work_off_backlogs, pace=0.05, batch_size=500),
    Consumer("reviews", follow_changes, pace=0.5, batch_size=5000),
]
JOBS = [Job("forget old spam prints", 300, lambda stores: spam.forget_old_prints(stores.db))]
