"""Sends a stored image or video to whoever may see it."""

import re
from collections.abc import AsyncIterator
from typing import Any, cast

from litestar import get
from litestar.params import FromPath
from litestar.types import Receive, Scope, Send

from hubbub.core.errors import NotFound
from hubbub.core.ids import from_base36
from hubbub.core.lru import Lru
from hubbub.features.cards.media import MediaGate
from hubbub.features.media.models import SIZES, Media, storage_key
from hubbub.infra import cdn
from hubbub.infra.storage import Storage
from hubbub.infra.stores import Stores
from hubbub.site.requests import HTML
from hubbub.web.replies import PRIVATE, Headers, Reply
from hubbub.web.requests import HubbubRequest
from hubbub.web.surfaces import PUBLIC, RequestHeaders, Surface, bearer_token

THUMBNAIL_CACHE_BYTES = 8 << 20

_ALWAYS = (
    (b"x-content-type-options", b"nosniff"),
    (b"content-security-policy", b"default-src 'none'; media-src 'self'; style-src 'unsafe-inline'"),
    (b"accept-ranges", b"bytes"),
)
_RANGE = re.compile(rb"bytes=(\d{0,18})-(\d{0,18})", re.IGNORECASE)


class MediaRequest(HubbubRequest):
    """Browsers and API clients fetch the same addresses."""

    __slots__ = ()
    surface = Surface(
        b"application/octet-stream",
        token_in=lambda headers: bearer_token(headers) or HTML.token_in(headers),
        token_header=b"authorization, cookie",
        refuses_bad_tokens=False,
    )


class _Streamed(Reply[Any]):
    __slots__ = ("_chunks",)

    def __init__(self, status: int, headers: Headers, chunks: AsyncIterator[bytes]) -> None:
        super().__init__(status, headers)
        self._chunks = chunks

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send(
            cast("Any", {"type": "http.response.start", "status": self.status, "headers": self._header_list})
        )
        async for chunk in self._chunks:
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
        await send({"type": "http.response.body", "body": b"", "more_body": False})


def _thumbnails(_: Stores) -> Lru[str, bytes]:
    return Lru(THUMBNAIL_CACHE_BYTES)


@get("/media/{name:str}/{size:str}", request_class=MediaRequest)
async def media_file(request: MediaRequest, name: FromPath[str], size: FromPath[str]) -> Reply[Any]:
    stores, asked = request.stores, dict(request.scope["headers"])
    if size not in SIZES:
        raise NotFound("file")
    media, caching = await _permitted(request, from_base36(name) or 0)
    key = storage_key(media.id, size)
    # A file never changes, yet caches must keep asking: who may see it does.
    tag = b'"%x-%s"' % (media.id, size.encode())
    headers = [*_ALWAYS, *caching, (b"etag", tag), (b"content-type", media.content_type_of(size).encode())]
    if tag in asked.get(b"if-none-match", b""):
        return Reply(304, headers)
    storage = stores.part(Storage)
    if size == "thumb" and b"range" not in asked:
        kept = stores.part(_thumbnails)
        if (body := kept.get(key)) is None:
            body = await storage.read(key)
            kept.put(key, body, len(body))
        return Reply(200, headers, body)
    length = await storage.size(key)
    part = _range_in(asked, length) if asked.get(b"if-range", tag) == tag else None
    start, end = part or (0, length)
    if start >= end:
        return Reply(416, [PRIVATE, (b"content-range", b"bytes */%d" % length)])
    if part:
        headers.append((b"content-range", b"bytes %d-%d/%d" % (start, end - 1, length)))
    headers.append((b"content-length", b"%d" % (end - start)))
    return _Streamed(206 if part else 200, headers, await storage.stream(key, start, end))


async def _permitted(request: MediaRequest, media_id: int) -> tuple[Media, Headers]:
    gate = request.stores.part(MediaGate)
    if public := await gate.public(media_id):
        shown, community_id = public
        posts = [shown.used_by] if shown.used_by and shown.purpose == "post" else []
        return shown, [PUBLIC, cdn.header(posts, [community_id])]
    viewer = await request.viewer()
    if viewer.id and (media := await gate.opened(viewer, media_id)):
        return media, [PRIVATE]
    raise NotFound("file")


def _range_in(asked: RequestHeaders, length: int) -> tuple[int, int] | None:
    """From its first byte to just past its last. What is not one plain range is ignored, as HTTP allows."""
    found = _RANGE.fullmatch(asked.get(b"range", b"").strip())
    if found is None or not any(found.groups()):
        return None
    first, last = found.groups()
    if not first:
        return max(length - int(last), 0), length
    if last and int(last) < int(first):
        return None
    return int(first), min(int(last) + 1, length) if last else length


ROUTES = [media_file]
