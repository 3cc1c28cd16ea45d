"""A cache bounded in bytes."""

import asyncio
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any, ClassVar, Generic, TypeVar

from msgspec import Struct

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

# An entry that stands between those used before the last `drop_idle` and those used since.
_MARK: Any = object()
DROPS_IN_A_STEP = 100
# Moving an entry costs several times as much as finding it, so it moves once for each such part of the budget put in.
ERAS = 16


class _Entry(Struct, Generic[V], gc=False):
    value: V
    size: int
    era: int


class Lru(Generic[K, V]):
    """Drops what was used longest ago, near enough. The newest entry always stays, even if it alone is over budget."""

    # How much of its budget each cache in this process may use. A small machine lowers it.
    share: ClassVar[float] = 1.0

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._entries: OrderedDict[K, _Entry[V]] = OrderedDict()
        self.size = self._era = self._put_in_era = 0

    def get(self, key: K) -> V | None:
        entry = self._entries.get(key)
        if entry is None:
            return None
        if entry.era != self._era:
            entry.era = self._era
            self._entries.move_to_end(key)
        return entry.value

    def put(self, key: K, value: V, size: int) -> None:
        self.discard(key)
        self._entries[key] = _Entry(value, size, self._era)
        self.size += size
        self._put_in_era += size
        budget = self._budget * Lru.share
        if self._put_in_era * ERAS >= budget:
            self._era, self._put_in_era = self._era + 1, 0
        while self.size > budget and len(self._entries) > 1:
            self.size -= self._entries.popitem(last=False)[1].size

    def discard(self, key: K) -> None:
        if (entry := self._entries.pop(key, None)) is not None:
            self.size -= entry.size

    async def drop_idle(self) -> None:
        """For a timer: drops what has not been used since the call before. Requests go on meanwhile."""
        dropped = 0
        while _MARK in self._entries:
            self.size -= self._entries.popitem(last=False)[1].size
            if (dropped := dropped + 1) % DROPS_IN_A_STEP == 0:
                await asyncio.sleep(0)
        self._entries[_MARK] = _Entry(_MARK, 0, 0)
        self._era += 1
