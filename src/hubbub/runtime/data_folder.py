"""The data folder, and the claim that lets only one `serve` run on it."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from hubbub.infra.settings import Settings
from hubbub.runtime import locks
from hubbub.runtime.errors import StartError

CLAIM = "serve.lock"
# Other commands touch the claim for an instant to see whether it is taken, and a killed site takes one to go.
CLAIM_SECONDS = 0.5


class RunningSite(msgspec.Struct):
    pid: int
    address: str | None  # None while it is being restored.
    database_url: str | None
    valkey_url: str | None
    media_url: str | None


def create(data: Path) -> None:
    """A new folder is private. One that exists keeps the permissions its owner gave it."""
    data.mkdir(mode=0o700, parents=True, exist_ok=True)


@contextmanager
def explaining_errors(data: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = "it is not a folder" if os.path.isfile(data) else str(error)
        raise StartError(f"Cannot use the data folder {data}: {cause}. Name another with --data.") from None


def running_site(data: Path) -> RunningSite | None:
    with explaining_errors(data):
        if not (data / CLAIM).exists() or locks.is_free(data / CLAIM, shared=True):
            return None
        record = (data / CLAIM).read_bytes()
    return msgspec.json.decode(record, type=RunningSite) if record else None


@contextmanager
def claimed(settings: Settings, address: str | None) -> Iterator[None]:
    """Be the one `serve` or `restore` on this folder, and tell other commands which servers it was given."""
    file = settings.data / CLAIM
    with explaining_errors(settings.data):
        create(settings.data)
        file.touch(mode=0o600)  # The URLs may hold passwords.
        deadline = time.monotonic() + CLAIM_SECONDS
        while (claim := locks.take(file)) is None:
            if time.monotonic() > deadline:
                other = running_site(settings.data)
                if other and not other.address:
                    raise StartError(
                        f"A backup is being restored into {settings.data} (process {other.pid})."
                    )
                where = f" at {other.address} (process {other.pid})" if other else ""
                raise StartError(
                    f"Hubbub is already serving {settings.data}{where}. "
                    "Stop it first, or give this site a folder of its own with --data."
                )
            time.sleep(CLAIM_SECONDS / 10)
        site = RunningSite(
            os.getpid(), address, settings.database_url, settings.valkey_url, settings.media_url
        )
        file.write_bytes(msgspec.json.encode(site))
    try:
        yield
    finally:
        file.write_bytes(b"")
        os.close(claim)
