"""Moderators' lists of items, newest first, for programs that work through them."""

from collections.abc import Callable, Sequence
from typing import Literal

from hubbub.core.cursors import CursorFormat
from hubbub.core.ids import MAX_ID
from hubbub.core.moments import moment_of, number_of
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import CardPage
from hubbub.features.communities.models import Community
from hubbub.features.moderation import reviews
from hubbub.features.moderation.reviews import Review
from hubbub.features.things.models import Thing
from hubbub.infra.stores import Stores

Which = Literal["queued", "reported", "withheld", "edited", "unjudged"]

# Rows are read at least so many at a time, since some turn out not to belong.
CHUNK = 100

_CURSOR = CursorFormat(b"J", "q")
_REFS = {"posts": "id, 0::bigint", "comments": "post_id, id"}
_WHERE = {"withheld": "state IN ('held', 'removed')", "edited": "edited_at IS NOT NULL", "unjudged": "listed"}
# The worker takes out of the queue what was settled elsewhere, and may not have done so yet.
_BELONGS: dict[Which, Callable[[Thing, Review], bool]] = {
    "queued": lambda item, review: item.state == "held" or (item.state == "visible" and review.reports > 0),
    "reported": lambda item, review: item.state != "removed" and review.reports > 0,
    "withheld": lambda item, review: item.state != "visible",
    "edited": lambda item, review: True,
    "unjudged": lambda item, review: not review.approved,
}


async def page(
    stores: Stores,
    viewer: Viewer,
    among: Sequence[Community],
    which: Which,
    *,
    posts: bool = True,
    comments: bool = True,
    limit: int,
    after: str | None = None,
) -> CardPage[Thing]:
    """Edits are in the order they were made, and only posts are `unjudged`. A page may be short."""
    for community in among:
        gate.enforce(gate.refusal_to_moderate(viewer, community))
    tables = ["posts"] * posts + ["comments"] * (comments and which != "unjudged")
    below = _CURSOR.unpack(after)[0] if after else None
    position: object = MAX_ID if below is None else below
    if which == "edited":
        position = None if below is None else moment_of(below)
    ids, size = [each.id for each in among], max(limit, CHUNK) + 1
    rows = [row for table in tables for row in await stores.db.fetch(_sql(which, table), ids, position, size)]
    rows = sorted(rows, key=lambda row: row[0], reverse=True)[:size]
    keys = {row[2] or row[1]: number_of(row[0]) if which == "edited" else row[0] for row in rows}
    opened = await cards.opened(stores, viewer, [(row[1], row[2]) for row in rows], anew=True)
    known = await reviews.of(stores.db, [card.thing for card in opened])
    shown = [card for card in opened if _BELONGS[which](card.thing, known[card.thing.id])]
    if len(shown) > limit:
        return CardPage(shown[:limit], _CURSOR.pack(keys[shown[limit - 1].thing.id]))
    return CardPage(shown, _CURSOR.pack(min(keys.values())) if len(rows) == size else None)


def _sql(which: Which, table: str) -> str:
    """Each row is (sort key, post, comment)."""
    if which in ("queued", "reported"):
        kind = "comment_id = 0" if table == "posts" else "comment_id <> 0"
        head = f"item_id, post_id, comment_id FROM reviews WHERE is_queued AND {kind} AND item_id < $2"
    else:
        key, below = (
            ("edited_at", "coalesce($2::timestamptz, 'infinity')") if which == "edited" else ("id", "$2")
        )
        head = f"{key}, {_REFS[table]} FROM {table} WHERE {_WHERE[which]} AND {key} < {below}"
    return f"SELECT {head} AND community_id = ANY ($1::bigint[]) ORDER BY 1 DESC LIMIT $3"
