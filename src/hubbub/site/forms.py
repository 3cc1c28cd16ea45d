"""What a form sent, and what was wrong with it."""

import hashlib
from collections.abc import Iterable
from typing import Any

import msgspec
from litestar.datastructures import UploadFile

from hubbub.core.errors import Invalid, Problem
from hubbub.core.text import is_number


class Form:
    def __init__(self, fields: Iterable[tuple[str, str | UploadFile]] = (), action: str = "") -> None:
        self._fields = list(fields)
        self._action = action
        self.typed = {name: value for name, value in self._fields if isinstance(value, str)}
        self.error = ""
        self.field: str | None = None

    def text(self, name: str, default: str = "") -> str:
        return self.typed.get(name, default)

    def texts(self, name: str) -> list[str]:
        return [value for field, value in self._fields if field == name and isinstance(value, str)]

    def checked(self, name: str) -> bool:
        return bool(self.typed.get(name))

    def number(self, name: str) -> int | None:
        """A whole number from 0 up, or None if the field was left empty."""
        digits = self.text(name).strip()
        if digits and not is_number(digits):
            raise Invalid(name, "Enter a whole number, in digits.")
        return int(digits) if digits else None

    def choice(self, name: str, options: Any, default: str = "") -> Any:
        """A value that must be one of a Literal's."""
        try:
            return msgspec.convert(self.text(name, default), options)
        except msgspec.ValidationError:
            raise Invalid(name, "Choose one of the options.") from None

    def files(self, name: str) -> list[UploadFile]:
        """A file field that was left empty sends a file with no name, which is left out."""
        return [v for field, v in self._fields if field == name and isinstance(v, UploadFile) and v.filename]

    @property
    def key(self) -> str | None:
        """An idempotency key. A double click repeats it; going back and changing the text does not."""
        if not self.text("key"):
            return None
        sent = [(name, v if isinstance(v, str) else v.filename) for name, v in self._fields]
        return hashlib.sha256(msgspec.msgpack.encode([self._action, sent])).hexdigest()

    def mark(self, problem: Problem) -> None:
        self.error, self.field = str(problem), problem.field
