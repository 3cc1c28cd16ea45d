"""A community's posts that wear one flair, newest first."""

from hubbub.core import text
from hubbub.core.cursors import CursorFormat
from hubbub.core.ids import MAX_ID, parse_id
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card, CardPage
from hubbub.features.communities.flair import MAX_TEXT
from hubbub.features.communities.models import Community
from hubbub.features.things.models import Thing
from hubbub.infra.stores import Stores

# Beyond a page, to make up for posts that the viewer has filtered out.
SPARE_CANDIDATES = 50

_CURSOR = CursorFormat(b"F", "q")


async def posts_with_flair(
    stores: Stores, viewer: Viewer, community: Community, flair: str, *, limit: int, after: str | None = None
) -> CardPage[Thing]:
    """`flair` is its text, in any letter case."""
    before = (parse_id("p", after) or _CURSOR.unpack(after)[0]) if after else MAX_ID
    rows = await stores.db.fetch(
        """
        SELECT id, 0 FROM posts WHERE community_id = $1 AND lower(attrs -> 'flair' ->> 'text') = lower($2)
            AND attrs -> 'flair' ->> 'text' IS NOT NULL AND id < $3 AND state = 'visible'
        ORDER BY id DESC LIMIT $4
        """,
        community.id,
        text.line("flair", flair, most=MAX_TEXT, required=True),
        before,
        limit + SPARE_CANDIDATES,
    )
    withheld: list[Card[Thing]] = []
    refs = [tuple(row) for row in rows]
    shown = await cards.first_listed(stores, viewer, refs, limit + 1, within=community.id, withheld=withheld)
    if len(shown) > limit:
        return CardPage(shown[:limit], _CURSOR.pack(shown[limit - 1].thing.id), withheld)
    goes_on = len(refs) == limit + SPARE_CANDIDATES
    return CardPage(shown, _CURSOR.pack(refs[-1][0]) if goes_on else None, withheld)
