"""The sort and period of a listing, from its address to its tabs."""

from typing import Any, get_args

from msgspec import Struct

from hubbub.core.errors import NotFound
from hubbub.features.listings.models import SORTS, Order, Sort, Window
from hubbub.site.areas import Link

_PERIODS = dict(zip(get_args(Window), ("Hour", "Day", "Week", "Month", "Year", "All time"), strict=True))


class Sorting(Struct, frozen=True):
    sort: Sort
    window: Window

    @property
    def order(self) -> Order:
        return Order.of(self.sort, self.window)

    @property
    def has_period(self) -> bool:
        return self.sort in ("top", "controversial")

    def controls(self, first: str, others: str, sorts: tuple[Sort, ...] = SORTS) -> dict[str, Any]:
        """Variables for list.html. `first` is the first sort's address; each other's is `others` and its name."""
        tabs = [Link(s.title(), first if s == sorts[0] else others + s, s == self.sort) for s in sorts]
        address = f"{others}{self.sort}{'&' if '?' in others else '?'}t="
        periods = [Link(label, address + window, window == self.window) for window, label in _PERIODS.items()]
        is_narrowed = self.sort == "rising" or (self.has_period and self.window != "all")
        return {"tabs": tabs, "subtabs": periods if self.has_period else [], "is_narrowed": is_narrowed}


def sorting_of(sort: str, window: Window) -> Sorting:
    for known in SORTS:
        if sort.lower() == known:
            return Sorting(known, window)
    raise NotFound("address")
