"""What names a listing: an owner and an order."""

import time
from typing import Literal, NamedTuple, Self, TypeAlias, get_args

from hubbub.core.ids import first_id_at

Sort = Literal["hot", "new", "top", "controversial", "rising"]
Window = Literal["hour", "day", "week", "month", "year", "all"]
OwnerKind = Literal["all", "community", "author", "domain", "commenter"]

SORTS: tuple[Sort, ...] = get_args(Sort)
SERVED = 1000
# Kept beyond what is served, so that a list which loses a few members need not be refilled.
KEPT = 1200
PAGE_SIZE = 25
MAX_PAGE_SIZE = 100

DAY = 86_400
RISING_SECONDS = DAY
_WINDOW_SECONDS: dict[Window, int | None] = {
    "hour": 3600,
    "day": DAY,
    "week": 7 * DAY,
    "month": 30 * DAY,
    "year": 365 * DAY,
    "all": None,
}

# (-sort key, -id, (post id, comment id)): ascending order is list order, and the newer wins a tie.
Entry: TypeAlias = tuple[float, int, tuple[int, int]]
Position: TypeAlias = tuple[float, int]


def entry_for(key: float, post_id: int, comment_id: int) -> Entry:
    return (-key, -(comment_id or post_id), (post_id, comment_id))


class Owner(NamedTuple):
    """Whose list it is. A `commenter` lists an account's comments; the others list posts."""

    kind: OwnerKind
    key: int | str = ""  # An id, or a domain.

    @property
    def name(self) -> str:
        return f"{self.kind}:{self.key}"


EVERYTHING = Owner("all")


class Order(NamedTuple):
    sort: Sort
    seconds: int | None  # How far back it reaches.

    @classmethod
    def of(cls, sort: Sort, window: Window = "all") -> Self:
        """The window applies to top and controversial alone."""
        if sort == "rising":
            return cls(sort, RISING_SECONDS)
        return cls(sort, _WINDOW_SECONDS[window] if sort in ("top", "controversial") else None)

    @property
    def name(self) -> str:
        return f"{self.sort}:{self.seconds or 0}"

    @property
    def oldest_id(self) -> int:
        return first_id_at(time.time() - self.seconds) if self.seconds else 0


ORDERS = tuple(dict.fromkeys(Order.of(sort, window) for sort in SORTS for window in _WINDOW_SECONDS))
HOT = Order.of("hot")
NEW = Order.of("new")
