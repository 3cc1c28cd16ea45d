"""Uploads, as other features see them."""

from typing import Literal

from msgspec import Struct

from hubbub.core.ids import to_base36


def media_path(media_id: int, size: Literal["full", "display", "thumb"] = "full") -> str:
    return f"/media/{to_base36(media_id)}/{size}"


class Attachment(Struct, frozen=True):
    """What a post keeps about each of its uploads, so that showing it needs no second read."""

    id: int
    content_type: str
    width: int
    height: int
    alt: str = ""
