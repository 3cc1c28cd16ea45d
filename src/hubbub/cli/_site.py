"""How a command reaches a site's data.

async def command(name: str, *, data: Data = None) -> None:
    async with open_site(data) as stores:
        ...
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from hubbub.cli._options import load_settings
from hubbub.features.backup.read_only import WriteGate
from hubbub.infra.stores import Stores, open_stores
from hubbub.runtime.servers import running_servers


@asynccontextmanager
async def open_site(data: Path | None, *, writes: bool = True, create: bool = False) -> AsyncIterator[Stores]:
    """Open, migrated stores, on a running site's servers or else on ones that run for this block.

    A command that `writes` what a move would lose is refused while the site is read-only. Only one that
    can begin a site may `create` it: any other would report on an empty one after a slip in `--data`.
    """
    with running_servers(load_settings(data), create=create) as servers:
        await servers.migrate()
        async with open_stores(servers.settings) as stores:
            if not writes:
                yield stores
                return
            await stores.part(WriteGate).before_writing()
            async with stores.db.confirmed():
                yield stores
