"""Bring the database up to date."""

from hubbub.cli._options import Data, load_settings
from hubbub.runtime.servers import running_servers


async def command(*, data: Data = None) -> None:
    with running_servers(load_settings(data)) as servers:
        for name in await servers.migrate():
            print(f"Applied {name}.")
    print("The database is up to date.")
