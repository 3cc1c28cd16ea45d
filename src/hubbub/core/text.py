"""Checks on the text that people type, shared by every write."""

import re

from hubbub.core.errors import Invalid

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def block(field: str, value: str, *, most: int, required: bool = False) -> str:
    """Text of several lines. Leading spaces stay, since Markdown gives them meaning."""
    text = value.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")
    return _checked(field, "" if text.isspace() else text, most, required)


def line(field: str, value: str, *, most: int, required: bool = False) -> str:
    """Text of one line: runs of white space become one space, and the ends are trimmed."""
    return _checked(field, " ".join(value.removeprefix("\ufeff").split()), most, required)


def _checked(field: str, text: str, most: int, required: bool) -> str:
    if required and not text:
        raise Invalid(field, f"The {field} must not be empty.")
    if len(text) > most:
        raise Invalid(field, f"The {field} has {len(text):,} characters; the limit is {most:,}.")
    if found := _UNSTORABLE.search(text):
        raise Invalid(field, f"The {field} holds the character U+{ord(found[0]):04X}, which is not text.")
    return text
