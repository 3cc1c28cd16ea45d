"""Checks on the text that people type, shared by every write."""

import re

from hubbub.core.errors import Invalid

# XML cannot hold these, even escaped. They include all that PostgreSQL and UTF-8 cannot.
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
MAX_DIGITS = 18

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def block(field: str, value: str, *, most: int, required: bool = False) -> str:
    """Text of several lines. Leading spaces stay, since Markdown gives them meaning."""
    text = value.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")
    return _checked(field, "" if text.isspace() else text, most, required)


def line(field: str, value: str, *, most: int, required: bool = False) -> str:
    """Text of one line: runs of white space become one space, and the ends are trimmed."""
    return _checked(field, " ".join(value.removeprefix("\ufeff").split()), most, required)


def is_number(digits: str) -> bool:
    """Whether it is a whole number from 0 up, short enough for a 64-bit column."""
    return digits.isascii() and digits.isdigit() and len(digits) <= MAX_DIGITS


def _checked(field: str, text: str, most: int, required: bool) -> str:
    if required and not text:
        raise Invalid(field, f"The {field} must not be empty.")
    if len(text) > most:
        raise Invalid(field, f"The {field} has {len(text):,} characters; the limit is {most:,}.")
    if found := _UNSTORABLE.search(text):
        raise Invalid(field, f"The {field} holds the character U+{ord(found[0]):04X}, which is not text.")
    return text
