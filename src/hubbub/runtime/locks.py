"""File locks. The kernel frees them when their holders die, so none is ever stale, unlike a pid file."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def take(path: Path, *, shared: bool = False, wait: bool = False) -> int | None:
    """Lock the file and return the descriptor that holds the lock, or None if it is taken."""
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o644)
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def is_free(path: Path, *, shared: bool = False) -> bool:
    descriptor = take(path, shared=shared)
    if descriptor is not None:
        os.close(descriptor)
    return descriptor is not None


@contextmanager
def held(path: Path, *, shared: bool = False) -> Iterator[int]:
    """Wait for the lock, and hold it for the block."""
    descriptor = take(path, shared=shared, wait=True)
    assert descriptor is not None
    try:
        yield descriptor
    finally:
        os.close(descriptor)
