"""Run the whole site."""

from typing import Annotated

from cyclopts import Parameter

from hubbub.cli._options import DEFAULT_WORKERS, Data, Host, Port, Workers, load_settings
from hubbub.runtime import supervisor
from hubbub.runtime.address import Address


def command(
    *,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    workers: Workers = DEFAULT_WORKERS,
    demo: Annotated[bool, Parameter(help="Fill an empty site with sample content.", negative=())] = False,
    data: Data = None,
) -> None:
    supervisor.serve(load_settings(data, "serve"), Address.resolve(host, port), workers, demo=demo)
