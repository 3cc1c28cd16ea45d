"""Make a new site from a backup.

The site must be stopped and have no data. If the restore fails, it stays empty.
"""

import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from hubbub.cli._options import Data, load_settings
from hubbub.cli._steps import showing_steps
from hubbub.features.backup import archive, restoring
from hubbub.infra.stores import open_stores
from hubbub.runtime import data_folder
from hubbub.runtime.servers import running_servers


async def command(
    file: Path,
    /,
    *,
    check: Annotated[bool, Parameter(help="Only check that the file is whole.", negative=())] = False,
    data: Data = None,
) -> None:
    settings = load_settings(data)
    with archive.reading(file) as reader, showing_steps() as step:
        taken = f"{reader.manifest.taken_at:%Y-%m-%d %H:%M} UTC"
        restoring.check(reader, step)
        if check:
            print(f"{file} is whole. It holds the site as of {taken}.")
            return
        with data_folder.claimed(settings, None), running_servers(settings) as servers:
            async with open_stores(servers.settings) as stores:
                restored = await restoring.restore(stores, reader, step)
    for name in restored.migrations:
        print(f"Applied {name}.")
    if restored.foreign_tables:
        print(f"Left out these tables, which are not Hubbub's: {restored.foreign_tables}")
    option = f"--data {shlex.quote(str(settings.data))}"
    print(f"Restored the site as of {taken}. Start it with: hubbub serve {option}")
    if restored.read_only:
        print(f"It is read-only, as the original was. To open it for writes: hubbub read-only off {option}")
