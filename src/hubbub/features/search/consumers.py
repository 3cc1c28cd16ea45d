"""Feeds the search index."""

from hubbub.features.search import index
from hubbub.features.things.models import CHANGED
from hubbub.infra.events import Batch, Consumer, Job
from hubbub.infra.stores import Stores


async def _index_items(batch: Batch) -> None:
    refs = batch.of(CHANGED)
    await index.update(batch.conn, "posts", [ref[:1] for ref in refs if not ref[1]])
    await index.update(batch.conn, "comments", [ref for ref in refs if ref[1]])
    # An import runs this without a worker, and the communities that it made must be found when it ends.
    await index.update_communities(batch.conn, await index.changed_communities(batch.conn))


async def index_communities(stores: Stores) -> None:
    while ids := await index.changed_communities(stores.db):
        async with stores.db.transaction() as conn:
            await index.update_communities(conn, ids)


# Large batches, because a word's entry is written once for all the items of a batch that hold it.
INDEXER = Consumer("search", _index_items, pace=1.0, batch_size=10_000)

CONSUMERS = [INDEXER]
JOBS = [Job("index communities", 1.5, index_communities)]
