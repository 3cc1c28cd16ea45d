"""The processes that `serve` starts: `python -m hubbub.runtime.parts PARENT_PID PART [ARGUMENT...]`.

Each part imports only what it runs, because memory at rest and the time to the first page both count.
"""

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from hubbub.runtime import tuning
from hubbub.runtime.processes import die_with, python_module

if TYPE_CHECKING:
    from hubbub.infra.settings import Settings

BACKUP_NICENESS = 10


def run_worker(settings: "Settings", only: Sequence[str] = ()) -> None:
    """Work until SIGTERM or Ctrl-C."""
    import asyncio
    import contextlib
    import signal

    import uvloop

    from hubbub.infra import logs
    from hubbub.runtime import worker

    async def until_stopped() -> None:
        task = asyncio.create_task(worker.run(settings, only))
        for stop in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(stop, task.cancel)
        with contextlib.suppress(asyncio.CancelledError):
            await task

    logs.configure("worker", settings.log_level)
    tuning.take_turns()
    tuning.collect_seldom()
    uvloop.run(until_stopped())


def _print_setup_path(settings: "Settings") -> None:
    import asyncio

    from hubbub.features.accounts.admins import setup_path
    from hubbub.infra import logs
    from hubbub.infra.stores import open_stores

    async def find() -> str | None:
        async with open_stores(settings) as stores:
            return await setup_path(stores)

    logs.configure("serve", settings.log_level)
    print(asyncio.run(find()) or "")


def _take_nightly_backup(settings: "Settings") -> None:
    import asyncio
    import signal

    from hubbub.features.backup import nightly
    from hubbub.infra import logs
    from hubbub.infra.stores import open_stores

    async def take() -> bool:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Unwinding takes the partial file away.
        async with open_stores(settings) as stores:
            return await nightly.take(stores)

    os.nice(BACKUP_NICENESS)
    logs.configure("backup", settings.log_level)
    sys.exit(0 if asyncio.run(take()) else 1)


def _main(parent: str, part: str, *arguments: str) -> None:
    die_with(int(parent))
    if part != "command":
        tuning.import_lean_logging()
    if part == "web":
        from hubbub.runtime import web
        from hubbub.runtime.address import Address

        host, port, workers = arguments
        web.run(Address(host, int(port)), int(workers))
    elif part == "command":
        # The order to die with the parent survives this.
        os.execv(sys.executable, python_module("hubbub", *arguments))
    else:
        from hubbub.infra.settings import Settings

        parts = {"worker": run_worker, "setup-path": _print_setup_path, "nightly": _take_nightly_backup}
        parts[part](Settings.from_env())


if __name__ == "__main__":
    _main(*sys.argv[1:])
