"""Moves a community's posts into or out of the site's shared lists when it opens or turns private."""

from hubbub.features.membership.settings import RELISTED
from hubbub.features.things.models import SCORED
from hubbub.infra.events import Batch, Consumer, emit

POSTS_A_STEP = 2000


async def relist(batch: Batch) -> None:
    """Newest first and a step at a time, so that a big community does not flood the listings' queue."""
    for community_id, below in batch.of(RELISTED):
        rows = await batch.conn.fetch(
            "SELECT id FROM posts WHERE community_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
            community_id,
            below,
            POSTS_A_STEP,
        )
        await emit(batch.conn, SCORED, [(post_id, 0, 0) for (post_id,) in rows])
        if len(rows) == POSTS_A_STEP:
            await emit(batch.conn, RELISTED, [(community_id, rows[-1][0])])


CONSUMERS = [Consumer("relisting", relist, pace=0.5, batch_size=20)]
