"""Uploads, as other features see them."""

import zlib
from typing import Literal, get_args

from msgspec import Struct

from hubbub.core.ids import to_base36

# `full` is the image or the video itself. The others are WebP images: for a video, of its poster frame.
Size = Literal["full", "display", "thumb"]
SIZES: tuple[Size, ...] = get_args(Size)
Purpose = Literal["post", "avatar", "icon"]

MAX_IMAGES = 20
MAX_ALT = 1000
INCOMING = "incoming"


def media_path(media_id: int, size: Size = "full") -> str:
    return f"/media/{to_base36(media_id)}/{size}"


def storage_key(media_id: int, size: Size) -> str:
    """Spread over 256 folders, so that none grows huge."""
    name = to_base36(media_id)
    return f"{zlib.crc32(name.encode()) % 256:02x}/{name}.{size}"


def incoming_key(media_id: int) -> str:
    """Where a file that is sent straight to the bucket waits for its check. Nothing there is served."""
    return f"{INCOMING}/{to_base36(media_id)}"


class Attachment(Struct, frozen=True):
    """What a post keeps about each of its uploads, so that showing it needs no second read."""

    id: int
    content_type: str
    width: int
    height: int
    alt: str = ""

    @property
    def kind(self) -> Literal["image", "video"]:
        return "video" if self.content_type.startswith("video/") else "image"


class Media(Struct, frozen=True, gc=False):
    """An upload that is ready. Until it has a purpose, only its owner sees it."""

    id: int
    owner_id: int
    content_type: str
    width: int
    height: int
    purpose: Purpose | None
    used_by: int | None

    def attached(self, alt: str = "") -> Attachment:
        return Attachment(self.id, self.content_type, self.width, self.height, alt)

    def content_type_of(self, size: Size) -> str:
        return self.content_type if size == "full" else "image/webp"
