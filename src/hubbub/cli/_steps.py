"""Shows the steps of a backup or a restore: bars on a terminal, and a line for each elsewhere."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

from hubbub.features.backup.progress import Advance, Step


@contextmanager
def showing_steps() -> Iterator[Step]:
    # A service manager's stop then tidies up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.getsignal(signal.SIGINT))
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:

        def step(name: str, total: int) -> Advance:
            if not console.is_terminal:
                print(f"{name}...", file=sys.stderr, flush=True)
            task = progress.add_task(name, total=total)
            return lambda amount: progress.advance(task, amount)

        yield step
