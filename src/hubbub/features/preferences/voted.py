"""The posts that a member voted on."""

from hubbub.core.cursors import CursorFormat
from hubbub.core.ids import MAX_ID
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import CardPage
from hubbub.features.things.models import Thing
from hubbub.infra.stores import Stores

_CURSOR = CursorFormat(b"V", "q")


async def posts(
    stores: Stores, viewer: Viewer, *, direction: int, limit: int, after: str | None = None
) -> CardPage[Thing]:
    """Newest post first, since a vote keeps no time."""
    rows = await stores.db.fetch(
        """
        SELECT post_id FROM votes WHERE account_id = $1 AND post_id < $2 AND comment_id = 0 AND direction = $3
        ORDER BY post_id DESC LIMIT $4
        """,
        viewer.id,
        _CURSOR.unpack(after)[0] if after else MAX_ID,
        direction,
        limit + 1,
    )
    shown = await cards.opened(stores, viewer, [(row[0], 0) for row in rows[:limit]])
    return CardPage(shown, _CURSOR.pack(rows[limit - 1][0]) if len(rows) > limit else None)
