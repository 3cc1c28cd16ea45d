"""A place among replies, as a cursor."""

import math

from hubbub.core.cursors import CursorFormat, bad_cursor
from hubbub.features.threads.walk import MAX_HOISTED, Place

_PLAIN = CursorFormat(b"T", "qdq")
_WITH_HOISTED = CursorFormat(b"H", "qdq" + "q" * MAX_HOISTED)


def cursor_for(place: Place) -> str:
    if not place.hoisted:
        return _PLAIN.pack(place.parent, *place.after)
    padding = [0] * (MAX_HOISTED - len(place.hoisted))
    return _WITH_HOISTED.pack(place.parent, *place.after, *place.hoisted, *padding)


def place_of(cursor: str) -> Place:
    layout = _PLAIN if len(cursor) < 40 else _WITH_HOISTED
    parent, value, id_, *hoisted = layout.unpack(cursor)
    if parent < 0 or math.isnan(value):
        raise bad_cursor()
    return Place(parent, tuple(dict.fromkeys(filter(None, hoisted))), (value, id_))
