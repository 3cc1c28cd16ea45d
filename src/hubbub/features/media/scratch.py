"""The folders in which uploads are received and converted."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from pathlib import Path

import msgspec
import structlog

from hubbub.core.errors import Invalid, Problem, TooLarge
from hubbub.features.media import formats
from hubbub.features.media.formats import Converted
from hubbub.infra.batching import Throttle
from hubbub.infra.stores import Stores

FOLDER = "uploads"
# What is left free for the database, which must never meet a full disk.
RESERVED_DISK_BYTES = 1000 * formats.MEGABYTE
# The upload, its converted sizes, and their copies in the store.
COPIES_ON_DISK = 3
CHECK_DISK_EVERY_BYTES = 4 * formats.MEGABYTE
RECEIVE_SECONDS = 1800
CONVERT_SECONDS = 120
ABANDONED_SECONDS = 3600
CONVERSIONS_AT_ONCE = 2
WAIT_FOR_TURN_SECONDS = 60

log = structlog.get_logger()


class NoRoom(Problem):
    status = HTTPStatus.INSUFFICIENT_STORAGE


def check_disk(data: Path, size: int) -> None:
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    if shutil.disk_usage(data).free - COPIES_ON_DISK * size < RESERVED_DISK_BYTES:
        log.warning("upload refused: the disk is nearly full")
        raise NoRoom("The site's disk is nearly full, so uploads are paused. Tell an admin.", field="file")


@asynccontextmanager
async def new_file(data: Path) -> AsyncIterator[Path]:
    """A path in a folder of its own, which goes when the block ends."""
    (data / FOLDER).mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=data / FOLDER))
    try:
        yield folder / "upload"
    finally:
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
        # A web process may run on a machine with no worker.
        await clear_abandoned(data)


async def clear_abandoned(data: Path) -> None:
    """Removes what a killed process left."""

    def clear() -> None:
        for folder in (data / FOLDER).glob("*"):
            with suppress(FileNotFoundError):
                if folder.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                    shutil.rmtree(folder)

    await asyncio.to_thread(clear)


async def receive(chunks: AsyncIterable[bytes], file: Path, *, most: int | None = None) -> str:
    """Writes the file and returns its real type. It stops at the first chunk that breaks a rule."""
    head, content_type, size, checked = b"", "", 0, 0
    try:
        with file.open("wb") as out:
            async with asyncio.timeout(RECEIVE_SECONDS):
                async for chunk in chunks:
                    size += len(chunk)
                    head += chunk[: formats.HEAD_BYTES - len(head)]
                    if most is not None and size > most:
                        raise TooLarge(f"The file is over the {most:,} bytes announced for it.", field="file")
                    if len(head) == formats.HEAD_BYTES:
                        content_type = content_type or formats.type_of(head)
                        formats.check_size(content_type, size, "file")
                    if size >= checked:
                        check_disk(file.parent, size)
                        checked = size + CHECK_DISK_EVERY_BYTES
                    await asyncio.to_thread(out.write, chunk)
    except TimeoutError:
        raise Invalid("file", f"The upload took over {RECEIVE_SECONDS // 60} minutes.") from None
    return content_type or formats.type_of(head)


def _turns(_: Stores) -> Throttle:
    return Throttle(CONVERSIONS_AT_ONCE, WAIT_FOR_TURN_SECONDS)


async def convert(stores: Stores, file: Path, content_type: str) -> Converted:
    """Leaves one file for each size beside `file`."""
    command = [sys.executable, "-P", "-m", "hubbub.features.media.convert", str(file), content_type]
    # The site's own variables hold passwords, which the decoders have no need of.
    env = {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(file.parent), "VIPS_CONCURRENCY": "2"}
    env |= {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "LANG") if name in os.environ}
    try:
        async with stores.part(_turns):
            done = await asyncio.to_thread(
                subprocess.run, command, env=env, capture_output=True, timeout=CONVERT_SECONDS, check=True
            )
    except subprocess.TimeoutExpired:
        raise Invalid("file", f"The file took over {CONVERT_SECONDS} seconds to process.") from None
    except subprocess.CalledProcessError as error:
        log.warning("converter failed", status=error.returncode, error=error.stderr[-1000:].decode("latin-1"))
        raise Invalid("file", "The file cannot be processed. It may be damaged.") from None
    result: Converted | str = msgspec.json.decode(done.stdout, type=Converted | str)
    if isinstance(result, str):
        raise Invalid("file", result)
    return result
