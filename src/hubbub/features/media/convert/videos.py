"""A video's picture and sound are copied, packet by packet, into a new container that holds nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple, NoReturn

import av
import pyvips
from av.container import InputContainer
from av.stream import Disposition, Stream

from hubbub.core.errors import Invalid
from hubbub.features.media.convert.images import write_previews
from hubbub.features.media.formats import MAX_PIXELS, Converted, check_pixels

# The first frame is often black.
POSTER_FRAME = 12


class _Container(NamedTuple):
    name: str
    codecs: tuple[str, ...]
    in_words: str
    options: dict[str, str]


_CONTAINERS = {
    "video/mp4": _Container(
        "mp4",
        ("h264", "hevc", "av1", "vp9", "aac", "mp3", "opus"),
        "An MP4 holds H.264, H.265, AV1 or VP9, with AAC, MP3 or Opus sound.",
        {"movflags": "+faststart"},  # The index goes first, so that playing can begin at once.
    ),
    "video/webm": _Container(
        "webm",
        ("vp8", "vp9", "av1", "opus", "vorbis"),
        "A WebM holds VP8, VP9 or AV1, with Opus or Vorbis sound.",
        {},
    ),
}
_DECODERS = "h264,hevc,libdav1d,vp8,vp9,aac,mp3float,opus,vorbis"
_UNREADABLE = "The video cannot be read. It may be damaged or cut short."


def convert(source: Path, content_type: str) -> Converted:
    container, full = _CONTAINERS[content_type], source.with_name("full")
    try:
        _remux(source, full, container)
        width, height = _write_poster(full, container)
    except (av.FFmpegError, ValueError):
        raise Invalid("file", _UNREADABLE) from None
    return Converted(content_type, width, height)


def _no_other_file(*_: object) -> NoReturn:
    raise Invalid("file", "The video refers to another file.")


@contextmanager
def _opened(path: Path, container: _Container) -> Iterator[InputContainer]:
    """FFmpeg gets an open file and one demuxer, and no means to open anything that the file names."""
    limits = {"protocol_whitelist": "none", "codec_whitelist": _DECODERS, "max_pixels": str(MAX_PIXELS)}
    with (
        path.open("rb") as file,
        av.open(
            file, "r", container.name, options=limits, io_open=_no_other_file, metadata_errors="replace"
        ) as video,
    ):
        yield video


def _kept_streams(video: InputContainer, container: _Container) -> list[Stream]:
    pictures = [each for each in video.streams.video if not each.disposition & Disposition.attached_pic]
    if not pictures:
        raise Invalid("file", "The file holds no video. It may be damaged or cut short.")
    kept: list[Stream] = [pictures[0], *video.streams.audio[:1]]
    for stream in kept:
        codec = stream.codec_context.codec.canonical_name if stream.codec_context else "an unknown codec"
        if codec not in container.codecs:
            raise Invalid("file", f"The video uses {codec}, which browsers do not play. {container.in_words}")
    check_pixels(pictures[0].width, pictures[0].height)
    return kept


def _remux(source: Path, full: Path, container: _Container) -> None:
    options = {"fflags": "+bitexact", **container.options}  # Leaves out the library's own name too.
    with _opened(source, container) as video, av.open(str(full), "w", container.name, options=options) as out:
        kept = _kept_streams(video, container)
        copies = {stream.index: out.add_stream_from_template(stream, opaque=True) for stream in kept}
        if kept[0].codec_context.name == "hevc":
            copies[kept[0].index].codec_context.codec_tag = "hvc1"  # Safari plays no other.
        # An index may name the same bytes again and again.
        room = source.stat().st_size
        for packet in video.demux(kept):
            if not packet.size:
                continue
            room -= packet.size
            if room < 0 or packet.is_corrupt:
                raise Invalid("file", _UNREADABLE)
            packet.stream = copies[packet.stream.index]
            out.mux(packet)
    if not full.exists():
        raise Invalid("file", _UNREADABLE)


def _write_poster(full: Path, container: _Container) -> tuple[int, int]:
    """Returns the size at which the video plays."""
    with _opened(full, container) as video:
        stream = video.streams.video[0]
        stream.codec_context.options["max_pixels"] = str(MAX_PIXELS)
        frame = None
        for frame in islice(video.decode(stream), POSTER_FRAME):  # noqa: B007 - the last one is wanted
            pass
        if frame is None:
            raise Invalid("file", _UNREADABLE)
        width = max(round(frame.width * (stream.sample_aspect_ratio or 1)), 1)
    check_pixels(width, frame.height)
    plane = frame.reformat(width, frame.height, "rgba").planes[0]
    padded = pyvips.Image.new_from_memory(bytes(plane), plane.line_size // 4, frame.height, 4, "uchar")
    image = padded.crop(0, 0, width, frame.height)[:3].copy(interpretation="srgb")
    image = image.rot(f"d{round(-frame.rotation / 90) % 4 * 90}")
    poster = full.with_name("poster")
    image.pngsave(str(poster), compression=1)
    write_previews(poster)
    return image.width, image.height
