"""Reads one field of an archive's record, in every shape that it has had. Absent, null and NaN are alike."""

import re
from typing import Any, TypeAlias

from hubbub.core.ids import to_base36

Raw: TypeAlias = dict[str, Any]

_ID = re.compile(r"(?:t[13]_)?([0-9a-z_-]{1,64})")
_SURROGATE = re.compile("[\ud800-\udfff]")
_BARE = re.compile("[<>]|&(?!amp;|lt;|gt;)")


class BadRecord(Exception):
    """`str()` says what is wrong with the line."""


def text(raw: Raw, name: str) -> str:
    """As PostgreSQL can store it, with LF for line ends."""
    value = raw.get(name)
    if not value and value != 0:
        return ""
    if not isinstance(value, str):
        # Data-frame tools write a title such as 1984 as a number.
        if type(value) in (int, float):
            return str(value)
        if value is False:
            return ""
        raise BadRecord(f"{name} is not text")
    value = value.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    return value if value.isascii() else _SURROGATE.sub("\ufffd", value)


def unescape(value: str) -> str:
    """Undoes the three entities of older archives, once. A bare character shows that it has been done."""
    if "&" not in value or _BARE.search(value):
        return value
    return value.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def number(raw: Raw, name: str) -> int | None:
    value = raw.get(name)
    if type(value) is int or value is None:
        return value
    if value == "":
        return None
    try:
        return int(float(value))
    except (TypeError, ValueError, OverflowError):
        raise BadRecord(f"{name} is not a number: {value!r:.40}") from None


def flag(raw: Raw, name: str) -> bool:
    value = raw.get(name)
    return value.strip().lower() in ("true", "1") if isinstance(value, str) else bool(value)


def nested(raw: Raw, name: str) -> Raw:
    value = raw.get(name)
    return value if isinstance(value, dict) else {}


def nested_list(raw: Raw, name: str) -> list[Raw]:
    value = raw.get(name)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def source_id(raw: Raw, name: str) -> str:
    """Without its prefix."""
    value = text(raw, name).strip().lower()
    found = _ID.fullmatch(value)
    if found is None:
        raise BadRecord(f"{name} is not a Reddit id: {value!r:.40}" if value else f"{name} is missing")
    return found[1]


def parent_id(raw: Raw) -> str:
    """The comment that this one answers, or nothing at the top."""
    value = raw.get("parent_id")
    if type(value) in (int, float):
        digits = number(raw, "parent_id") or 0
        return source_id({"parent_id": to_base36(digits)}, "parent_id") if digits > 0 else ""
    written = text(raw, "parent_id").strip().lower()
    return source_id(raw, "parent_id") if written and not written.startswith("t3_") else ""
