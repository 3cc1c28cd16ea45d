"""Stop or resume taking writes, as when moving the site.

Once `read-only on` returns, a backup holds every write that was ever acknowledged. With neither word, it tells
the present mode.
"""

from typing import Literal

from hubbub.cli._options import Data, load_settings
from hubbub.features.backup import read_only
from hubbub.infra.stores import open_stores
from hubbub.runtime.servers import running_servers


async def command(mode: Literal["on", "off"] | None = None, /, *, data: Data = None) -> None:
    with running_servers(load_settings(data), create=False) as servers:
        await servers.migrate()
        async with open_stores(servers.settings) as stores:
            if mode:
                await read_only.switch(stores, mode == "on")
                await read_only.settled(stores.db)
            is_on = await read_only.seconds_on(stores.db) is not None
    print("The site is read-only." if is_on else "The site takes writes.")
