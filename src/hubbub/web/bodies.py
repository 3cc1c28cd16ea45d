"""Reading a request's body."""

from collections.abc import AsyncIterator
from typing import Any

from litestar.exceptions import InternalServerException
from litestar.types import HTTPScope, Receive

from hubbub.core.errors import Problem
from hubbub.web.requests import HubbubRequest


async def next_chunk(receive: Receive) -> tuple[bytes, bool]:
    """With whether more may follow."""
    message: Any = await receive()
    if message["type"] != "http.request":
        raise Problem("The request broke off.")
    return message.get("body", b""), message.get("more_body", False)


async def read_body(scope: HTTPScope, receive: Receive, most: int) -> tuple[bytes, bool]:
    """The body, with whether more may follow. It stops early only once it is past `most` bytes."""
    headers = dict(scope["headers"])
    # Granian tells of a body's end in a message of its own, and each message costs two switches of thread.
    length = None if b"transfer-encoding" in headers else headers.get(b"content-length")
    chunks, size, more = [], 0, True
    while more and size <= most:
        chunk, more = await next_chunk(receive)
        chunks.append(chunk)
        size += len(chunk)
        more = more and b"%d" % size != length
    return b"".join(chunks), more


async def body_chunks(request: HubbubRequest) -> AsyncIterator[bytes]:
    """For a body that is too large to hold in memory."""
    try:
        async for chunk in request.stream():
            yield chunk
    except InternalServerException:  # Litestar's name for a client that went away, which is no fault of ours.
        raise Problem("The upload broke off.") from None
