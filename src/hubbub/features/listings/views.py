"""Counts the views that `rising` divides by, in memory, and writes them in batches."""

import time
from collections import Counter

from hubbub.core.ids import first_id_at
from hubbub.features.listings.models import RISING_SECONDS
from hubbub.features.things import changes
from hubbub.infra.stores import Stores

FLUSH_SECONDS = 30


class ViewCounter:
    """A crash loses at most one flush of views, which only rank."""

    def __init__(self, stores: Stores) -> None:
        self._db = stores.db
        self._views: Counter[int] = Counter()
        stores.every(FLUSH_SECONDS, self.flush)

    def count(self, post_id: int) -> None:
        self._views[post_id] += 1

    async def flush(self) -> None:
        oldest_id = first_id_at(time.time() - RISING_SECONDS)
        views, self._views = self._views, Counter()
        if young := Counter({post_id: count for post_id, count in views.items() if post_id >= oldest_id}):
            async with self._db.transaction() as conn:
                await changes.add_views(conn, young)
