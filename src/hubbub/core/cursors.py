"""Opaque paging cursors: a kind byte and packed numbers, in URL-safe base 64."""

import struct
from base64 import b64decode, urlsafe_b64encode
from typing import Any

from hubbub.core.errors import Invalid

MAX_CURSOR = 2000


def bad_cursor() -> Invalid:
    return Invalid("after", "The cursor was not issued for this list. Start again without `after`.")


def encode(payload: bytes) -> str:
    return urlsafe_b64encode(payload).rstrip(b"=").decode()


def decode(cursor: str) -> bytes:
    if len(cursor) > MAX_CURSOR:
        raise bad_cursor()
    try:
        return b64decode(cursor.strip() + "=" * (-len(cursor.strip()) % 4), altchars=b"-_", validate=True)
    except ValueError:
        raise bad_cursor() from None


class CursorFormat:
    """Cursors of one fixed layout, given as a `struct` format."""

    def __init__(self, kind: bytes, layout: str) -> None:
        self._kind = kind
        self._layout = struct.Struct(">" + layout)

    def pack(self, *values: float) -> str:
        return encode(self._kind + self._layout.pack(*values))

    def unpack(self, cursor: str) -> tuple[Any, ...]:
        payload = decode(cursor)
        if not payload.startswith(self._kind) or len(payload) != len(self._kind) + self._layout.size:
            raise bad_cursor()
        return self._layout.unpack_from(payload, len(self._kind))
