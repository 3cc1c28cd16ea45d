"""How each of the benchmark's commands starts and ends."""

import signal
import sys

from cyclopts import App

from hubbub.core.errors import Problem


def run_program(app: App) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it stops what it started.
    try:
        app()
    except Problem as problem:
        sys.exit(f"bench: {problem}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
