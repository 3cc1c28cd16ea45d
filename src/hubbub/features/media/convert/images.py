"""Every size of an image is encoded afresh from its pixels, so nothing else in the file survives."""

from pathlib import Path
from typing import Any

import pyvips

from hubbub.core.errors import Invalid
from hubbub.features.media.formats import Converted, check_pixels

# Each fits in this box and is never enlarged. `display` is tall, to keep long screenshots legible.
DISPLAY = (1280, 8000)
THUMB = (400, 400)

_LOADERS = {
    "image/jpeg": ("jpegload", "VipsForeignLoadJpeg"),
    "image/png": ("pngload", "VipsForeignLoadPng"),
    "image/webp": ("webpload", "VipsForeignLoadWebp"),
    "image/gif": ("gifload", "VipsForeignLoadNsgif"),
    "image/avif": ("heifload", "VipsForeignLoadHeif"),
}
_SAVERS: dict[str, tuple[str, dict[str, object]]] = {
    "image/jpeg": ("jpegsave", {"Q": 88}),
    "image/png": ("pngsave", {"compression": 4}),
    "image/webp": ("webpsave", {"Q": 88, "effort": 2}),
    "image/gif": ("gifsave", {"effort": 1}),
}
_ANIMATED = ("image/gif", "image/webp")


def block_other_decoders() -> None:
    """For the rest of this process."""
    pyvips.operation_block_set("VipsForeignLoad", True)
    for _, family in _LOADERS.values():
        pyvips.operation_block_set(family, False)


def convert(source: Path, content_type: str) -> Converted:
    # Encoding AVIF takes many seconds a photo.
    stored_type = "image/webp" if content_type == "image/avif" else content_type
    full = source.with_name("full")
    try:
        image = _in_srgb(_upright(source, content_type))
        saver, options = _SAVERS[stored_type]
        getattr(image, saver)(str(full), keep="none", **options)
        write_previews(full, animated=image.get_page_height() < image.height)
    except pyvips.Error:
        name = content_type.removeprefix("image/").upper()
        raise Invalid("file", f"The {name} image cannot be read. It may be damaged or cut short.") from None
    return Converted(stored_type, image.width, image.get_page_height())


def write_previews(picture: Path, *, animated: bool = False) -> None:
    """From a file that we wrote ourselves. Thumbnails stand still."""
    for size, (width, height), frames in (("display", DISPLAY, animated), ("thumb", THUMB, False)):
        name = f"{picture}[n=-1]" if frames else f"{picture}[]"
        smaller = pyvips.Image.thumbnail(name, width, height=height, size="down")
        smaller.webpsave(str(picture.with_name(size)), Q=80, effort=0 if frames else 2, keep="none")


def _upright(source: Path, content_type: str) -> Any:
    load = getattr(pyvips.Image, _LOADERS[content_type][0])
    options: dict[str, object] = {"fail_on": "truncated"}
    header = load(str(source))  # Nothing is decoded yet.
    frames = header.get_n_pages() if content_type in _ANIMATED else 1
    check_pixels(header.width, header.height, frames)
    if frames > 1:
        options["n"] = -1
    if not header.get_typeof("orientation") or header.get("orientation") == 1:
        return load(str(source), access="sequential", **options)
    image = load(str(source), **options)
    if frames == 1:
        return image.autorot()
    first, *rest = (frame.autorot() for frame in image.pagesplit())
    return first.pagejoin(rest)


def _in_srgb(image: Any) -> Any:
    """The colour profile goes with the other metadata, so it is applied first."""
    if image.get_typeof("icc-profile-data"):
        return image.icc_transform("srgb", embedded=True, depth=8)
    return image if image.interpretation == "b-w" else image.colourspace("srgb")
