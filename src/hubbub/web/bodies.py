"""Request bodies too large to hold in memory."""

from collections.abc import AsyncIterator

from litestar.exceptions import InternalServerException

from hubbub.core.errors import Problem
from hubbub.web.requests import HubbubRequest


async def body_chunks(request: HubbubRequest) -> AsyncIterator[bytes]:
    try:
        async for chunk in request.stream():
            yield chunk
    except InternalServerException:  # Litestar's name for a client that went away, which is no fault of ours.
        raise Problem("The upload broke off.") from None
