"""The formats that may be uploaded, how each is recognised, and their limits."""

from typing import NamedTuple

from hubbub.core.errors import Invalid, TooLarge

MEGABYTE = 10**6
MAX_IMAGE_BYTES = 20 * MEGABYTE
MAX_VIDEO_BYTES = 100 * MEGABYTE
MAX_PIXELS = 100 * 10**6

IMAGE_TYPES = ("image/jpeg", "image/png", "image/webp", "image/gif", "image/avif")
VIDEO_TYPES = ("video/mp4", "video/webm")
HEAD_BYTES = 256

_ACCEPTED = "Images are JPEG, PNG, WebP, GIF or AVIF, and videos MP4 or WebM."
_OTHER_NAMES = {"image/jpg": "image/jpeg", "image/pjpeg": "image/jpeg", "video/quicktime": "video/mp4"}


class Converted(NamedTuple):
    """Describes the `full` size, which was written beside the others."""

    content_type: str
    width: int
    height: int


def announced_type(content_type: str) -> str:
    name = content_type.partition(";")[0].strip().lower()
    name = _OTHER_NAMES.get(name, name)
    if name not in IMAGE_TYPES + VIDEO_TYPES:
        raise Invalid("content_type", f"This content_type is not accepted. {_ACCEPTED}")
    return name


def type_of(head: bytes) -> str:
    """From a file's first HEAD_BYTES. It chooses the one decoder that may read the rest."""
    if head.startswith(b"\xff\xd8\xff"):
        return "image/jpeg"
    if head.startswith(b"\x89PNG\r\n\x1a\n"):
        return "image/png"
    if head.startswith((b"GIF87a", b"GIF89a")):
        return "image/gif"
    if head.startswith(b"RIFF") and head[8:12] == b"WEBP":
        return "image/webp"
    if head.startswith(b"\x1a\x45\xdf\xa3"):
        return "video/webm"
    if head[4:8] == b"ftyp":
        brands = {head[at : at + 4] for at in range(8, min(int.from_bytes(head[:4]), len(head)), 4)}
        if brands & {b"avif", b"avis"}:
            return "image/avif"
        if brands & {b"mif1", b"msf1", b"heic", b"heix"}:
            raise Invalid("file", f"The file is a HEIC image, which is not accepted. {_ACCEPTED}")
        return "video/mp4"
    cause = "The file's content is not in an accepted format." if head else "The file is empty."
    raise Invalid("file", f"{cause} {_ACCEPTED}")


def check_size(content_type: str, size: int, field: str) -> None:
    what, most = (
        ("a video", MAX_VIDEO_BYTES) if content_type in VIDEO_TYPES else ("an image", MAX_IMAGE_BYTES)
    )
    if size > most:
        raise TooLarge(f"The file is over the limit of {most // MEGABYTE} MB for {what}.", field=field)


def check_pixels(width: int, height: int, frames: int = 1) -> None:
    if width * height * frames > MAX_PIXELS:
        shape = f"{width:,} × {height:,} pixels" + (f" in each of {frames:,} frames" if frames > 1 else "")
        raise Invalid("file", f"The picture has {shape}; the limit is {MAX_PIXELS // 10**6} megapixels.")
