"""What a derived structure tells `check`, `rebuild` and the recount."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeAlias

from msgspec import Struct

from hubbub.infra.stores import Stores

Cursor: TypeAlias = Sequence[int]  # Empty at the start.


class Stretch(Struct):
    """A part of a structure, small enough to hold in memory, after its comparison with the rows."""

    size: int
    next: Cursor | None  # None after the last.
    drifts: Sequence[str] = ()  # Differences that no write in progress explains, each as a sentence.
    # Set wherever anything differed. It must be safe under concurrent writes, and beside another repair.
    repair: Callable[[], Awaitable[object]] | None = None


class Structure(Struct, frozen=True):
    name: str
    inspect: Callable[[Stores, Cursor], Awaitable[Stretch]]  # Compares the stretch after a cursor.
