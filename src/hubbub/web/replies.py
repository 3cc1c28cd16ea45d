"""Responses whose bytes are ready."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeAlias, TypeVar, cast

from isal import isal_zlib
from litestar import Response
from litestar.types import Receive, Scope, Send

T = TypeVar("T")
Headers: TypeAlias = Sequence[tuple[bytes, bytes]]

PRIVATE = (b"cache-control", b"private, no-cache")
GZIPPED = (b"content-encoding", b"gzip")
SMALLEST_TO_COMPRESS = 1024
# A longer body is left to Granian's thread at once. Behind a crowd of others, it would drop out of the processor's cache.
SENT_AT_ONCE = 300_000
_GZIP_CONTAINER = 31


class Reply(Response[T], Generic[T]):
    """Goes out as it is, whether Litestar or the page cache sends it. `T` only tells OpenAPI its shape."""

    __slots__ = ("_body", "_header_list", "status")

    def __init__(self, status: int, headers: Headers, body: bytes = b"") -> None:
        self.status = status
        self._header_list = headers
        self._body = body

    def to_asgi_response(self, *args: Any, **kwargs: Any) -> Any:
        return self

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = {"type": "http.response.start", "status": self.status, "headers": self._header_list}
        await send(cast("Any", start))
        await send({"type": "http.response.body", "body": self._body, "more_body": False})
        if len(self._body) > SENT_AT_ONCE:
            os.sched_yield()


def accepts_gzip(request_headers: Mapping[bytes, bytes]) -> bool:
    accepted = request_headers.get(b"accept-encoding")
    return (
        accepted is not None
        and b"gzip" in accepted
        and b"gzip;q=0," not in accepted.replace(b" ", b"") + b","
    )


def gzip(body: bytes, *, level: int = 1) -> bytes:
    return isal_zlib.compress(body, level, _GZIP_CONTAINER)


def compressed_reply(
    request_headers: Mapping[bytes, bytes], status: int, headers: Headers, body: bytes
) -> Reply[Any]:
    if len(body) >= SMALLEST_TO_COMPRESS and accepts_gzip(request_headers):
        return Reply(status, [*headers, GZIPPED], gzip(body))
    return Reply(status, headers, body)
