"""Starts the nightly backup when it is due. It has a process of its own, so that it delays no event."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from subprocess import Popen

import structlog

from hubbub.features.backup.shelf import Shelf
from hubbub.runtime import processes

LOOK_SECONDS = 60
RETRY_SECONDS = 3600
STOP_SECONDS = 5

log = structlog.get_logger()


class NightlyBackups:
    def __init__(self, data: Path, start: Callable[[], Popen[bytes]], *, wanted: bool) -> None:
        self._shelf = Shelf(data)
        self._start = start
        self._wanted = wanted
        self._process: Popen[bytes] | None = None
        self._next_look = 0.0

    def tend(self) -> None:
        if (self._process and self._process.poll() is None) or time.monotonic() < self._next_look:
            return
        self._next_look = time.monotonic() + LOOK_SECONDS
        try:
            self._shelf.set_scheduled(self._wanted)
            if self._shelf.is_due(datetime.now(UTC)) and self._wanted:
                self._next_look += RETRY_SECONDS
                self._process = self._start()
        except OSError as error:
            log.error("could not start the nightly backup", error=str(error))

    def close(self) -> None:
        if self._process:
            processes.end(self._process, STOP_SECONDS)
