"""Taking the night's backup, and rotating the earlier ones."""

from datetime import UTC, datetime
from pathlib import Path

import structlog

from hubbub.core.errors import Problem
from hubbub.features.backup import archive, saving
from hubbub.features.backup.shelf import KEPT, Shelf
from hubbub.features.media import scratch
from hubbub.infra.stores import Stores

# More than uploads leave, so that backups stop before members notice anything.
RESERVED_DISK_BYTES = 2 * scratch.RESERVED_DISK_BYTES
KEPT_ON_A_FULL_DISK = 2

log = structlog.get_logger()


async def take(stores: Stores, reserve: int = RESERVED_DISK_BYTES) -> bool:
    """Says whether it worked. A failure is logged, and left for the admin pages."""
    shelf = Shelf(stores.settings.data)
    try:
        for left_by_a_crash in shelf.folder.glob(f".*{archive.PARTIAL}"):
            left_by_a_crash.unlink()
        file = shelf.file_for(datetime.now(UTC))
        saved = await _save_making_room(stores, shelf, file, reserve)
        for old in [backup for backup in shelf.newest_first() if backup.file != file][KEPT - 1 :]:
            old.file.unlink()
    except (Problem, OSError) as error:
        log.error("nightly backup failed", error=str(error))
        shelf.set_failure(str(error))
        return False
    log.info("nightly backup taken", file=str(file), lost_uploads=len(saved.lost_uploads))
    shelf.set_failure("")
    return True


async def _save_making_room(stores: Stores, shelf: Shelf, file: Path, reserve: int) -> saving.Saved:
    while True:
        try:
            return await saving.save(stores, file, reserve=reserve)
        except archive.NoRoom:
            earlier = shelf.newest_first()
            if len(earlier) <= KEPT_ON_A_FULL_DISK:
                raise
            log.warning("deleting a backup to make room", file=str(earlier[-1].file))
            earlier[-1].file.unlink()
