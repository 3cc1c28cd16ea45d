"""A cache bounded in bytes."""

import asyncio
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any, ClassVar, Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

# An entry that stands between those used before the last `drop_idle` and those used since.
_MARK: Any = object()
DROPS_IN_A_STEP = 100


class Lru(Generic[K, V]):
    """Drops what was used longest ago. The newest entry always stays, even if it alone is over budget."""

    # How much of its budget each cache in this process may use. A small machine lowers it.
    share: ClassVar[float] = 1.0

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._entries: OrderedDict[K, tuple[V, int]] = OrderedDict()
        self.size = 0

    def get(self, key: K) -> V | None:
        entry = self._entries.get(key)
        if entry is None:
            return None
        self._entries.move_to_end(key)
        return entry[0]

    def put(self, key: K, value: V, size: int) -> None:
        self.discard(key)
        self._entries[key] = (value, size)
        self.size += size
        while self.size > self._budget * Lru.share and len(self._entries) > 1:
            self.size -= self._entries.popitem(last=False)[1][1]

    def discard(self, key: K) -> None:
        if (entry := self._entries.pop(key, None)) is not None:
            self.size -= entry[1]

    async def drop_idle(self) -> None:
        """For a timer: drops what has not been used since the call before. Requests go on meanwhile."""
        dropped = 0
        while _MARK in self._entries:
            self.size -= self._entries.popitem(last=False)[1][1]
            if (dropped := dropped + 1) % DROPS_IN_A_STEP == 0:
                await asyncio.sleep(0)
        self._entries[_MARK] = (_MARK, 0)
