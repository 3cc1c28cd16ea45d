"""The admin lists all run newest first, by id."""

from typing import Protocol, TypeVar

from hubbub.core.cursors import CursorFormat
from hubbub.core.ids import MAX_ID

PAGE_SIZE = 50
# One more than a page shows whether another follows.
FETCHED = PAGE_SIZE + 1

_CURSOR = CursorFormat(b"A", "q")


class _Row(Protocol):
    @property
    def id(self) -> int: ...


T = TypeVar("T", bound=_Row)


def before(after: str | None) -> int:
    return int(_CURSOR.unpack(after)[0]) if after else MAX_ID


def cut(rows: list[T]) -> tuple[list[T], str | None]:
    """A page, and the cursor of the next."""
    return rows[:PAGE_SIZE], cursor_after([row.id for row in rows])


def cursor_after(ids: list[int]) -> str | None:
    return _CURSOR.pack(ids[PAGE_SIZE - 1]) if len(ids) > PAGE_SIZE else None
