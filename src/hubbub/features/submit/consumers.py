"""A deleted post takes its images or video with it."""

from hubbub.features.media.purge import purge_posts
from hubbub.features.things import store as things
from hubbub.features.things.models import CHANGED, Post
from hubbub.infra.events import Batch, Consumer


async def purge_deleted(batch: Batch) -> None:
    found = await things.load(
        batch.conn, {(ref[0], 0) for ref in batch.of(CHANGED) if not ref[1]}, with_text=False
    )
    deleted = [
        post.id
        for post in found.values()
        if isinstance(post, Post) and post.state == "deleted" and post.kind in ("image", "video")
    ]
    if deleted:
        await purge_posts(batch.stores, deleted)


CONSUMERS = [Consumer("media", purge_deleted, pace=1.0)]
