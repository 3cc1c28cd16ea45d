"""Runs the web processes under Granian."""

import gc
import os
import signal
import sys
from functools import partial
from typing import Any

from granian import Granian
from granian.constants import Interfaces, Loops
from granian.log import LogLevels
from granian.server.mp import WorkerProcess

from hubbub.infra import logs
from hubbub.infra.settings import Settings
from hubbub.runtime import tuning
from hubbub.runtime.address import Address
from hubbub.runtime.processes import die_with
from hubbub.runtime.webapp import create_app
from hubbub.web.front import Front

APP = "hubbub.runtime.webapp:create_app"
BACKLOG = 4096
# Requests that one process queues for Python to begin. More wait a second for a turn and then get 503.
REQUESTS_AT_ONCE = 1024
DRAIN_SECONDS = 20
# Granian's records go to the root logger, and so take the same form as ours.
_LOGGING: dict[str, Any] = {"handlers": {}, "loggers": {"_granian": {"propagate": True}}}


def _load_app(parent: int, workers: int, made: Front | None) -> Front:
    """Runs in each web process."""
    die_with(parent)
    tuning.take_turns()
    tuning.fit_caches(workers)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)  # The parent's handlers would swallow a stop during start-up.
    logs.configure("web", Settings.from_env().log_level)
    return made or create_app()


def _app_to_share() -> Front | None:
    """Fork the web processes, which Granian would spawn afresh, so that they share this one's code and routes.

    So making the application must start no thread and make nothing that has to differ between processes.
    """
    if sys.platform != "linux":
        return None
    WorkerProcess._spawn_method = "fork"
    app = create_app()
    gc.freeze()  # The collector writes to each object it visits, which would copy the shared pages.
    return app


def run(address: Address, workers: int) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the requests in flight. Settings come from the environment."""
    logs.configure("web", Settings.from_env().log_level)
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
    server.serve(target_loader=partial(_load_app, os.getpid(), workers, _app_to_share()), wrap_loader=False)
