"""The file store: a folder inside the data folder, or the bucket that HUBBUB_MEDIA_URL names."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

import structlog
from obstore import sign_async
from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from hubbub.core.errors import NotFound, Unavailable
from hubbub.infra.presigning import bound_to_size
from hubbub.infra.stores import Stores

FOLDER = "media"
CHUNK_BYTES = 256 << 10
PARTS_AT_ONCE = 2
KEYS_AT_ONCE = 500
# The library would go on for 3 minutes, with a request waiting.
RETRY_FOR = timedelta(seconds=5)

log = structlog.get_logger()


class Storage:
    """Get it with `stores.part(Storage)`. A missing file raises NotFound, and an outage Unavailable."""

    def __init__(self, stores: Stores) -> None:
        url = stores.settings.media_url
        self._folder = None if url else stores.settings.data / FOLDER
        self._store: S3Store | LocalStore = (
            S3Store.from_url(url, retry_config={"max_retries": 4, "retry_timeout": RETRY_FOR})
            if url
            else LocalStore(self._folder, mkdir=True)
        )
        self._secret_key = os.environ.get("AWS_SECRET_ACCESS_KEY", "")
        self.gives_links = bool(url and self._secret_key) and stores.settings.media_uploads == "bucket"

    async def upload_link(self, key: str, size: int, given_at: datetime, seconds: int) -> str:
        """If it `gives_links`: where anyone may PUT exactly `size` bytes, for that many seconds."""
        assert isinstance(self._store, S3Store)
        with _translated():
            link = await sign_async(self._store, "PUT", key, timedelta(seconds=seconds))
        return bound_to_size(link, size, given_at, self._secret_key)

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

        async def chunks() -> AsyncIterator[bytes]:
            with _translated():
                async for chunk in found.stream(CHUNK_BYTES):
                    yield bytes(chunk)

        return chunks()

    async def keys_under(self, folder: str) -> AsyncIterator[list[str]]:
        with _translated():
            async for found in self._store.list(folder, chunk_size=KEYS_AT_ONCE):
                yield [each["path"] for each in found]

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
