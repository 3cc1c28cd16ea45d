"""Keeps listings in step with the rows."""

from hubbub.features.listings import sets, source
from hubbub.features.listings.models import Owner
from hubbub.features.things import fresh
from hubbub.features.things.models import CHANGED, SCORED
from hubbub.infra.events import Batch, Consumer, Job


async def place_items(batch: Batch) -> None:
    stamp = await batch.conn.fetchval("SELECT pg_current_xact_id()::text::bigint")
    # Most votes are on comments whose author's list nobody has opened, and those rows need no reading.
    scored = batch.of(SCORED)
    commenters = [Owner("commenter", author) for author in {event[2] for event in scored if event[1]}]
    watched = {owner.key for owner in await sets.those_with_sets(batch.stores, commenters)}
    refs = [*batch.of(CHANGED), *(event for event in scored if not event[1] or event[2] in watched)]
    placements = await source.placements(batch.conn, refs)
    await sets.update(batch.stores, placements, stamp)
    changed = {tuple(event) for event in batch.of(CHANGED)}
    await fresh.placed(
        batch.conn,
        fresh.LISTINGS,
        [(p.author_id, *p.ref) for p in placements if p.ref in changed and p.is_screened and p.author_id],
    )


CONSUMERS = [Consumer("listings", place_items, pace=1.0, batch_size=10_000, quota=2000)]
JOBS = [Job("forget idle listing owners", 3600, sets.forget_idle_owners)]
