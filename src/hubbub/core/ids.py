"""64-bit, time-ordered ids: 41 bits of milliseconds, 10 of generator number and 12 of sequence."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal

EPOCH = datetime(2005, 1, 1, tzinfo=UTC)
TIME_SHIFT = 22
SEQUENCE_BITS = 12
MAX_ID = 2**63 - 1
# Generator numbers with their top bit set are never leased, which leaves 21 bits a millisecond to
# items that are made with a past time.
BACKDATED_SERIALS = 1 << (TIME_SHIFT - 1)
# A thread's page names each of its comments, and mostly the same ones each time.
FORMATTED_IDS_KEPT = 16_384

Prefix = Literal["p", "c", "u", "m"]

_EPOCH_SECONDS = EPOCH.timestamp()
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_PAIRS = [high + low for high in _DIGITS for low in _DIGITS]
_BASE36 = re.compile(r"[0-9a-zA-Z]{1,13}")


def tick_at(unix_seconds: float) -> int:
    """The time part of ids made at that moment."""
    return int((unix_seconds - _EPOCH_SECONDS) * 1000)


def first_id_at(unix_seconds: float) -> int:
    return max(tick_at(unix_seconds), 0) << TIME_SHIFT


def backdated_id(unix_seconds: float, serial: int) -> int:
    """An id in the reserved range. The caller keeps `serial` unique within one millisecond."""
    return first_id_at(unix_seconds) | BACKDATED_SERIALS | serial % BACKDATED_SERIALS


def seconds_of(id_: int) -> float:
    return (id_ >> TIME_SHIFT) / 1000 + _EPOCH_SECONDS


def time_of(id_: int) -> datetime:
    return datetime.fromtimestamp(seconds_of(id_), UTC)


def to_base36(number: int) -> str:
    if number < 0:  # Dividing it would never reach zero.
        raise ValueError("An id is never negative.")
    text = ""
    while number:
        number, pair = divmod(number, 1296)
        text = _PAIRS[pair] + text
    return text.lstrip("0") or "0"


def from_base36(text: str) -> int | None:
    if not _BASE36.fullmatch(text):
        return None
    number = int(text, 36)
    return number if 0 < number <= MAX_ID else None


@lru_cache(maxsize=FORMATTED_IDS_KEPT)
def format_id(prefix: Prefix, id_: int) -> str:
    return f"{prefix}_{to_base36(id_)}"


def parse_id(prefix: Prefix, text: str) -> int | None:
    kind, _, digits = text.strip().partition("_")
    return from_base36(digits) if kind.lower() == prefix else None
