"""Cursors for lists in the order in which their entries were added, newest first."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from hubbub.core.cursors import CursorFormat, bad_cursor
from hubbub.core.ids import EPOCH, MAX_ID

_CURSOR = CursorFormat(b"A", "qq")
_MICROSECOND = timedelta(microseconds=1)


def position(after: str | None) -> tuple[datetime, int]:
    if not after:
        return datetime(9000, 1, 1, tzinfo=UTC), MAX_ID
    microseconds, id_ = _CURSOR.unpack(after)
    try:
        return EPOCH + microseconds * _MICROSECOND, id_
    except OverflowError:
        raise bad_cursor() from None


def next_cursor(rows: Sequence[Any], limit: int) -> str | None:
    """Each row begins with its time and id, and one more than the page was read."""
    if len(rows) <= limit:
        return None
    return _CURSOR.pack((rows[limit - 1][0] - EPOCH) // _MICROSECOND, rows[limit - 1][1])
