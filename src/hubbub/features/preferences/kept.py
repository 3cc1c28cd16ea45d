"""Saving items, and the lists of what a member saved or hid."""

from contextlib import suppress

from hubbub.core.errors import Conflict, NotFound
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import CardPage
from hubbub.features.preferences import paging, store
from hubbub.features.things.models import Ref, Thing
from hubbub.features.things.queries import locate
from hubbub.infra.postgres import Row
from hubbub.infra.stores import Stores

MAX_SAVES = 10_000


async def save(stores: Stores, viewer: Viewer, ref: Ref) -> None:
    await cards.open_one(stores, viewer, ref, anew=True)
    async with stores.db.transaction() as conn:
        if await store.add_save(conn, viewer.id, ref) > MAX_SAVES:
            raise Conflict(f"You can save at most {MAX_SAVES:,} items. Unsave some first.")


async def unsave(stores: Stores, viewer: Viewer, public_id: str) -> None:
    """Works for an item that the viewer can no longer open, so it must not tell that from a missing one."""
    with suppress(NotFound):
        await store.remove_save(stores.db, viewer.id, await locate(stores.db, public_id))


async def saved(stores: Stores, viewer: Viewer, *, limit: int, after: str | None = None) -> CardPage[Thing]:
    """Posts and comments, the latest saved first."""
    return await _page(
        stores, viewer, await store.saved(stores.db, viewer.id, paging.position(after), limit + 1), limit
    )


async def hidden(stores: Stores, viewer: Viewer, *, limit: int, after: str | None = None) -> CardPage[Thing]:
    rows = await store.hidden_posts(stores.db, viewer.id, paging.position(after), limit + 1)
    return await _page(stores, viewer, rows, limit)


async def _page(stores: Stores, viewer: Viewer, rows: list[Row], limit: int) -> CardPage[Thing]:
    """The viewer chose each of these, so their filters do not apply. The gate does."""
    shown = await cards.opened(stores, viewer, [(row[2], row[3]) for row in rows[:limit]])
    return CardPage(shown, paging.next_cursor(rows, limit))
