"""Runs the web processes under Granian."""

import os
from functools import partial
from typing import Any

from granian import Granian
from granian.constants import Interfaces, Loops
from granian.log import LogLevels

from hubbub.runtime.address import Address
from hubbub.runtime.processes import die_with

APP = "hubbub.runtime.webapp:create_app"
BACKLOG = 4096
# Requests that one process takes on at a time. More wait a second for a turn and then get 503.
REQUESTS_AT_ONCE = 1024
DRAIN_SECONDS = 20
# Granian's records go to the root logger, and so take the same form as ours.
_LOGGING: dict[str, Any] = {"handlers": {}, "loggers": {"_granian": {"propagate": True}}}


def _load_app(parent: int) -> Any:
    """Runs in each web process. The parent imports none of this, and stays small."""
    die_with(parent)

    from hubbub.infra import logs
    from hubbub.infra.settings import Settings

    logs.configure("web", Settings.from_env().log_level)

    from hubbub.runtime.webapp import create_app

    return create_app()


def run(address: Address, workers: int) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the requests in flight. Settings come from the environment."""
    address.check_free()
    server = Granian(
        APP,
        address=address.host,
        port=address.port,
        interface=Interfaces.ASGI,
        workers=workers,
        loop=Loops.uvloop,
        websockets=False,
        backlog=BACKLOG,
        backpressure=REQUESTS_AT_ONCE,
        respawn_failed_workers=True,
        workers_kill_timeout=DRAIN_SECONDS,
        log_level=LogLevels.warning,
        log_dictconfig=_LOGGING,
    )
    server.serve(target_loader=partial(_load_app, os.getpid()), wrap_loader=False)
