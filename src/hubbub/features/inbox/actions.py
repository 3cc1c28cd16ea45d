"""Marking notices as read, and muting a post's replies. Banned and suspended members can do both."""

from collections.abc import Collection

from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.inbox import store
from hubbub.features.notices import store as notices
from hubbub.features.things.queries import locate
from hubbub.infra.stores import Stores


async def mark_read(stores: Stores, viewer: Viewer, ids: Collection[int] | None = None) -> int:
    """With no ids, all. Returns how many are still unread."""
    async with stores.db.transaction() as conn:
        await notices.mark_read(conn, viewer.id, ids)
        return await notices.unread_count(conn, viewer.id)


async def set_read(
    stores: Stores, viewer: Viewer, ids: Collection[int], comment_ids: Collection[int], is_read: bool
) -> None:
    """Notices are named by their ids, or by the comments that they tell of."""
    async with stores.db.transaction() as conn:
        await notices.set_read(conn, viewer.id, ids, comment_ids, is_read)


async def set_muted(stores: Stores, viewer: Viewer, public_id: str, muted: bool) -> None:
    """A comment's id stands for its post."""
    ref = await locate(stores.db, public_id)
    await cards.open_one(stores, viewer, ref, anew=True)
    await store.set_muted(stores.db, viewer.id, ref.post_id, muted)
