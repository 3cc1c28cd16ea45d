"""The query parameters that every sortable list takes."""

from typing import NamedTuple

from litestar.di import NamedDependency, Provide
from litestar.params import FromQuery, SkipValidation

from hubbub.api.requests import After, Limit
from hubbub.features.listings.models import PAGE_SIZE, Order, Sort, Window


class Wanted(NamedTuple):
    order: Order
    limit: int
    after: str | None


Listing = NamedDependency[SkipValidation[Wanted]]


def sorted_by(default: Sort) -> dict[str, Provide]:
    """The `dependencies` of a handler that takes `wanted: Listing`."""

    def wanted(
        sort: FromQuery[Sort] = default,
        t: FromQuery[Window] = "all",
        limit: Limit = PAGE_SIZE,
        after: After = None,
    ) -> Wanted:
        return Wanted(Order.of(sort, t), limit, after)

    return {"wanted": Provide(wanted, sync_to_thread=False)}
