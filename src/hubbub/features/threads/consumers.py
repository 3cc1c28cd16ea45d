"""Keeps threads' indexes in step with the rows."""

from hubbub.features.things import fresh
from hubbub.features.things.models import CHANGED, SCORED, THREAD_REPLACED
from hubbub.features.threads import log, source
from hubbub.infra.events import Batch, Consumer


async def index_comments(batch: Batch) -> None:
    changed = [ref for ref in batch.of(CHANGED) if ref[1]]
    scored = [ref for ref in batch.of(SCORED) if ref[1]]
    replaced = {post_id for (post_id,) in batch.of(THREAD_REPLACED)}
    # Read first: what was screened by then is certain to be screened in the records too.
    screened = await source.screened_with_authors(batch.conn, changed)
    kept = await log.those_kept(batch.stores, {ref[0] for ref in changed + scored})
    records = await source.records_by_post(batch.conn, [ref for ref in changed + scored if ref[0] in kept])
    if records or replaced:
        await log.update(batch.stores, records, replaced)
    await fresh.placed(batch.conn, fresh.THREADS, [(author, post, id_) for author, post, id_ in screened])


CONSUMERS = [Consumer("threads", index_comments, pace=0.5, batch_size=10_000, quota=1000)]
