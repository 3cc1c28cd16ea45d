"""The folder of nightly backups: what is in it, and when the next is due. It needs no database."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

FOLDER = "backups"
HOUR = 3  # By the machine's time zone.
KEPT = 7
STALE_AFTER = timedelta(hours=36)
_NAME = "nightly-%Y%m%dT%H%M%SZ.zip"


class Nightly(NamedTuple):
    file: Path
    taken_at: datetime
    size: int


class Shelf:
    def __init__(self, data: Path) -> None:
        self.folder = data / FOLDER
        self._schedule = self.folder / ".scheduled"
        self._failure = self.folder / ".failure"

    def set_scheduled(self, on: bool) -> None:
        """Leaves word for the admin pages of whether to expect backups, and since when."""
        if not on:
            self._schedule.unlink(missing_ok=True)
        elif not self.is_scheduled():
            self.folder.mkdir(mode=0o700, exist_ok=True)
            self._schedule.touch()

    def is_scheduled(self) -> bool:
        return self._schedule.exists()

    def file_for(self, moment: datetime) -> Path:
        return self.folder / moment.astimezone(UTC).strftime(_NAME)

    def newest_first(self) -> list[Nightly]:
        """Files of any other name are the operator's, and are neither listed nor rotated."""
        found = []
        for file in sorted(self.folder.glob("nightly-*.zip"), reverse=True):
            with suppress(ValueError, FileNotFoundError):
                taken_at = datetime.strptime(file.name, _NAME).replace(tzinfo=UTC)
                found.append(Nightly(file, taken_at, file.stat().st_size))
        return found

    def is_due(self, now: datetime) -> bool:
        """Also when the site was not running at the hour."""
        local = now.astimezone()
        last_hour = local.replace(hour=HOUR, minute=0, second=0, microsecond=0)
        if last_hour > local:
            last_hour -= timedelta(days=1)
        return self._covered_until(now) < last_hour

    def is_stale(self, now: datetime) -> bool:
        return self.is_scheduled() and now - self._covered_until(now) > STALE_AFTER

    def failure(self) -> str:
        """Why the last attempt failed, if it did."""
        try:
            return self._failure.read_text(errors="replace")
        except FileNotFoundError:
            return ""

    def set_failure(self, reason: str) -> None:
        with suppress(OSError):  # On a full disk, the log has to do.
            self._failure.write_text(reason)

    def _covered_until(self, now: datetime) -> datetime:
        # One from a clock that was ahead must not put off all the others.
        for backup in self.newest_first():
            if backup.taken_at <= now:
                return backup.taken_at
        return datetime.fromtimestamp(self._schedule.stat().st_mtime, UTC) if self.is_scheduled() else now
