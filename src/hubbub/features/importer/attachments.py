"""Polls and galleries, as Markdown. Archives hold no media files, and nobody votes in an old poll."""

import re

from hubbub.features.importer import fields
from hubbub.features.importer.fields import Raw

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_ADDRESS = re.compile(r"https?://[^\s<>()\\]+")


def describe(raw: Raw) -> str:
    """A list to go below the post's text, or nothing."""
    options = fields.nested_list(fields.nested(raw, "poll_data"), "options")
    pictures = fields.nested_list(fields.nested(raw, "gallery_data"), "items")
    media = fields.nested(raw, "media_metadata")
    lines = [_option(option) for option in options]
    lines += [_picture(number, item, media) for number, item in enumerate(pictures, start=1)]
    return "\n".join(f"- {line}" for line in lines)


def _option(option: Raw) -> str:
    votes = fields.number(option, "vote_count")
    return _literal(option, "text") + ("" if votes is None else f" (votes: {votes:,})")


def _picture(number: int, item: Raw, media: Raw) -> str:
    caption = _literal(item, "caption") or f"Image {number}"
    full = fields.nested(fields.nested(media, fields.text(item, "media_id")), "s")
    address = fields.unescape(fields.text(full, "u") or fields.text(full, "gif") or fields.text(full, "mp4"))
    return f"[{caption}]({address})" if _ADDRESS.fullmatch(address) else caption


def _literal(raw: Raw, name: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", " ".join(fields.unescape(fields.text(raw, name)).split()))
