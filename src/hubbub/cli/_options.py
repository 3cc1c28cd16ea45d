"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators
from msgspec.structs import replace

from hubbub.infra import logs
from hubbub.infra.settings import Settings, folder
from hubbub.runtime import machine

# Each web process keeps its own caches and database connections, so more must be asked for.
MOST_DEFAULT_WORKERS = 8
MOST_WORKERS = 256

Data = Annotated[Path | None, Parameter(help="The site's data folder. Also HUBBUB_DATA.")]
Host = Annotated[str, Parameter(help="The address to listen on; 0.0.0.0 for all of them.")]
Port = Annotated[int, Parameter(help="The port to listen on.", validator=validators.Number(gte=1, lte=65535))]
Workers = Annotated[
    int,
    Parameter(help="How many web processes to run.", validator=validators.Number(gte=1, lte=MOST_WORKERS)),
]

DEFAULT_WORKERS = min(machine.cores(), MOST_DEFAULT_WORKERS)


def load_settings(data: Path | None, process: str = "command") -> Settings:
    """The settings from the environment and `--data`, with logging set up to match."""
    settings = Settings.from_env()
    logs.configure(process, settings.log_level)
    return replace(settings, data=folder(data)) if data else settings
