"""Times as whole microseconds, for cursors that must hold them exactly."""

from datetime import datetime, timedelta

from hubbub.core.cursors import bad_cursor
from hubbub.core.ids import EPOCH

_MICROSECOND = timedelta(microseconds=1)


def number_of(moment: datetime) -> int:
    return (moment - EPOCH) // _MICROSECOND


def moment_of(number: int) -> datetime:
    try:
        return EPOCH + number * _MICROSECOND
    except OverflowError:
        raise bad_cursor() from None
