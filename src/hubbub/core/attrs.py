"""The `attrs` JSON column, read through a struct with defaults.

Writers merge (`attrs || $1::jsonb`), so keys that this version does not know are kept.
"""

from typing import Generic, TypeVar

import msgspec

T = TypeVar("T", bound=msgspec.Struct)


class AttrsReader(Generic[T]):
    def __init__(self, shape: type[T]) -> None:
        self._decoder = msgspec.json.Decoder(shape)
        self._defaults = shape()

    def __call__(self, column: str) -> T:
        return self._defaults if column == "{}" else self._decoder.decode(column)


def to_json(changes: object) -> str:
    return msgspec.json.encode(changes).decode()
