"""Runs sweeps, finishes erasures, and forgets old takedown requests."""

from hubbub.features.listings import sets
from hubbub.features.listings.models import Owner
from hubbub.features.siteadmin import sweeper, takedowns
from hubbub.features.things import erasure
from hubbub.infra.events import Batch, Consumer, Job


async def forget_domains(batch: Batch) -> None:
    """A post with no domain could never be found in its listings again, so they are made anew."""
    post_ids = [post_id for (post_id,) in batch.of(erasure.POST_ERASED)]
    for domain in await erasure.take_domains(batch.conn, post_ids):
        await sets.forget(batch.stores, Owner("domain", domain))


SWEEPS = Consumer("sweeps", sweeper.take_steps, batch_size=1)
CONSUMERS = [SWEEPS, Consumer("erasures", forget_domains, pace=1.0, batch_size=100)]
JOBS = [Job("expire takedown requests", 3600, lambda stores: takedowns.expire(stores.db))]
