"""Going on after Kafka has lost events. `rebuild` repairs what is derived; this restarts what it cannot."""

from hubbub.features.things.models import CHANGED, WRITTEN
from hubbub.infra.events import emit, receipts
from hubbub.infra.stores import Stores

_UNSCREENED = (
    "SELECT id, 0 FROM posts WHERE id = ANY ($1::bigint[]) AND screened < revision",
    "SELECT post_id, id FROM comments WHERE post_id = ANY ($1::bigint[]) AND screened < revision",
)


async def abandon(stores: Stores) -> int:
    """Returns how many events it gave up."""
    async with stores.db.transaction() as conn:
        lost = await receipts.abandon(conn)
        post_ids = list({key for each in lost if each.queue == "screening" for (key,) in each.events})
        for query in _UNSCREENED:
            await emit(conn, WRITTEN, [tuple(row) for row in await conn.fetch(query, post_ids)])
        unplaced = await conn.fetch("SELECT post_id, comment_id FROM fresh_items WHERE awaits <> 0")
        await emit(conn, CHANGED, [tuple(row) for row in unplaced])
    return sum(receipt.size for receipt in lost)
