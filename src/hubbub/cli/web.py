"""Run only the web processes."""

import asyncio
import os

from hubbub.cli._options import DEFAULT_WORKERS, Data, Host, Port, Workers, load_settings
from hubbub.runtime import web
from hubbub.runtime.address import Address
from hubbub.runtime.servers import running_servers


def command(
    *, host: Host = "127.0.0.1", port: Port = 8000, workers: Workers = DEFAULT_WORKERS, data: Data = None
) -> None:
    address = Address.resolve(host, port)
    with address.reserved(), running_servers(load_settings(data, "web")) as servers:
        asyncio.run(servers.migrate())
        os.environ.update(servers.settings.to_env())
        web.run(address, workers)
