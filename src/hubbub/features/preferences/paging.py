"""Cursors for lists in the order in which their entries were added, newest first."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from hubbub.core.cursors import CursorFormat
from hubbub.core.ids import MAX_ID
from hubbub.core.moments import moment_of, number_of

_CURSOR = CursorFormat(b"A", "qq")


def position(after: str | None) -> tuple[datetime, int]:
    if not after:
        return datetime(9000, 1, 1, tzinfo=UTC), MAX_ID
    microseconds, id_ = _CURSOR.unpack(after)
    return moment_of(microseconds), id_


def next_cursor(rows: Sequence[Any], limit: int) -> str | None:
    """Each row begins with its time and id, and one more than the page was read."""
    if len(rows) <= limit:
        return None
    return _CURSOR.pack(number_of(rows[limit - 1][0]), rows[limit - 1][1])
