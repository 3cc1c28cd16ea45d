"""Run only the background worker."""

import asyncio
from typing import Annotated

from cyclopts import Parameter

from hubbub.cli._options import Data, load_settings
from hubbub.runtime.parts import run_worker
from hubbub.runtime.servers import running_servers


def command(
    *,
    only: Annotated[
        str, Parameter(help="Names of the consumers to run, with commas between.", show_default=False)
    ] = "",
    data: Data = None,
) -> None:
    with running_servers(load_settings(data, "worker")) as servers:
        asyncio.run(servers.migrate())
        run_worker(servers.settings, only.lower().replace(",", " ").split())
