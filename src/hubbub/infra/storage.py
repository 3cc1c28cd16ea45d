"""The file store: a folder inside the data folder, or the bucket that HUBBUB_MEDIA_URL names."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import structlog
from obstore.exceptions import BaseError
from obstore.store import LocalStore, ObjectStore, from_url

from hubbub.core.errors import NotFound, Unavailable
from hubbub.infra.stores import Stores

FOLDER = "media"
CHUNK_BYTES = 256 << 10
PARTS_AT_ONCE = 2

log = structlog.get_logger()


class Storage:
    """Get it with `stores.part(Storage)`. A missing file raises NotFound, and an outage Unavailable."""

    def __init__(self, stores: Stores) -> None:
        url = stores.settings.media_url
        self._folder = None if url else stores.settings.data / FOLDER
        self._store: ObjectStore = from_url(url) if url else LocalStore(self._folder, mkdir=True)

    async def put(self, key: str, file: Path) -> None:
        """The file survives a power cut once this returns."""
        with _translated():
            await self._store.put_async(key, file, max_concurrency=PARTS_AT_ONCE)
            if self._folder:
                await asyncio.to_thread(_flush, self._folder / key, (self._folder / key).parent, self._folder)

    async def size(self, key: str) -> int:
        with _translated():
            return (await self._store.head_async(key))["size"]

    async def read(self, key: str) -> bytes:
        with _translated():
            return bytes(await (await self._store.get_async(key)).bytes_async())

    async def stream(self, key: str, start: int, end: int) -> AsyncIterator[bytes]:
        """The bytes from `start` up to `end`. A missing file fails here, before the first chunk."""
        with _translated():
            found = await self._store.get_async(key, options={"range": (start, end)})
        return (bytes(chunk) async for chunk in found.stream(CHUNK_BYTES))

    async def delete(self, keys: Iterable[str]) -> None:
        """Keys that are already gone are no error."""
        for key in keys:
            with suppress(NotFound), _translated():
                await self._store.delete_async(key)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise NotFound("file") from None
    except (BaseError, OSError) as error:
        log.warning("media store unavailable", error=repr(error))
        raise Unavailable("The media store is not answering.") from error


def _flush(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
