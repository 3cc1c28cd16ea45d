"""Reads a multipart form as it arrives, so that no file is ever held in memory."""

from collections.abc import AsyncIterable, AsyncIterator

from multipart import (  # type: ignore[import-untyped]
    MultipartError,
    MultipartSegment,
    PushMultipartParser,
    parse_options_header,
)

from hubbub.core.errors import Problem, TooLarge
from hubbub.features.media.formats import MEGABYTE

MAX_FIELDS = 200

# A part's headers, a piece of its body, or None at its end.
_Events = AsyncIterator[MultipartSegment | bytes | bytearray | None]


async def parts(
    chunks: AsyncIterable[bytes], content_type: str, most_bytes: int
) -> AsyncIterator[tuple[MultipartSegment, AsyncIterator[bytes]]]:
    """Each part's headers and its content. What the caller leaves unread of one is skipped."""
    kind, options = parse_options_header(content_type)
    if kind != "multipart/form-data":
        raise Problem("This form must be sent as multipart/form-data.")
    events = _events(chunks, options.get("boundary", ""), most_bytes)
    async for event in events:
        if isinstance(event, MultipartSegment):
            yield event, _content(events)


async def _events(chunks: AsyncIterable[bytes], boundary: str, most_bytes: int) -> _Events:
    received = 0
    try:
        parser = PushMultipartParser(boundary, max_segment_count=MAX_FIELDS)
        async for chunk in chunks:
            received += len(chunk)
            if received > most_bytes:
                raise TooLarge(f"The files together are over the limit of {most_bytes // MEGABYTE} MB.")
            for event in parser.parse(chunk):
                yield event
            if parser.closed:
                return
    except MultipartError:
        raise Problem("The form arrived damaged or cut short. Send it again.") from None


async def _content(events: _Events) -> AsyncIterator[bytes]:
    async for chunk in events:
        if not isinstance(chunk, bytes | bytearray):
            return
        yield bytes(chunk)
