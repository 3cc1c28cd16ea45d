"""Reddit's `limit`, `after` and `before`, over lists that page by cursors."""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple, Self, TypeVar

from hubbub.features.listings.models import MAX_PAGE_SIZE, PAGE_SIZE
from hubbub.reddit_api.requests import BotRequest

# So an item is looked for among the first thousand, which is as far as Reddit's own lists go.
MAX_READS = 10

T = TypeVar("T")
# Takes a limit and a cursor. Returns that page, which may be short, and the next one's cursor.
Read = Callable[[int, str | None], Awaitable[tuple[Sequence[T], str | None]]]

_NAME = re.compile(r"(t[1-5]|ModAction)_")


class Paging(NamedTuple):
    limit: int
    after: str | None  # A cursor, or an item's fullname.
    before: str | None

    @classmethod
    def of(cls, request: BotRequest) -> Self:
        after, before = (request.text(name).strip() or None for name in ("after", "before"))
        return cls(request.clamped("limit", PAGE_SIZE, 1, MAX_PAGE_SIZE), after, before)


async def window(read: Read[T], name_of: Callable[[T], str], paging: Paging) -> tuple[list[T], str | None]:
    """The items that were asked for, and the next `after`. Beside an item that has left the list, there are none."""
    limit, after, before = paging
    anchor = before or (after if after and _NAME.match(after) else None)
    items: list[T] = []
    cursor, at = None if anchor else after, None
    for _ in range(MAX_READS):
        found, cursor = await read(MAX_PAGE_SIZE if anchor else limit - len(items), cursor)
        if anchor and at is None:
            at = next((n for n, item in enumerate(found, len(items)) if name_of(item) == anchor), None)
        items += found
        has_enough = (
            len(items) >= limit if not anchor else at is not None and (before or len(items) > at + limit)
        )
        if has_enough or cursor is None:
            break
    if not anchor:
        return items, cursor
    if at is None:
        return [], None
    if before:
        return items[max(at - limit, 0) : at], None
    page = items[at + 1 : at + 1 + limit]
    return page, name_of(page[-1]) if page and (cursor or len(items) > at + 1 + limit) else None


def listing(children: Sequence[object], after: str | None = None) -> dict[str, object]:
    data = {"children": children, "after": after, "before": None, "dist": len(children)}
    return {"kind": "Listing", "data": data}
