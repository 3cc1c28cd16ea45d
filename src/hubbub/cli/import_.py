"""Import Reddit archives."""

import asyncio
import gc
import sys
import time
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from hubbub.cli._options import Data, load_settings
from hubbub.cli._site import open_site
from hubbub.core.errors import Problem
from hubbub.features.cards.loader import TRUST_SECONDS
from hubbub.features.importer.actions import import_archives
from hubbub.features.importer.files import check
from hubbub.features.importer.models import MOST_NAMED, Escaping, Options, Outcome, Report
from hubbub.runtime import data_folder
from hubbub.runtime.worker import all_consumers

# A batch is many short-lived rows without cycles. By default, looking for cycles takes a fifth of the time.
ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000

_ALWAYS_SHOWN = (Outcome.POST, Outcome.COMMENT)
_CHANGES = (*_ALWAYS_SHOWN, Outcome.REFRESHED)


async def command(
    *files: Annotated[
        Path, Parameter(help="Pushshift or Arctic Shift files, plain or compressed, in any order.")
    ],
    moderator: Annotated[
        str | None, Parameter(help="The member who will run the imported communities.")
    ] = None,
    into: Annotated[str | None, Parameter(help="An existing community to put all the posts in.")] = None,
    publish_private: Annotated[
        bool, Parameter(negative="", help="Let a private subreddit into a community that anyone can read.")
    ] = False,
    escaped: Annotated[
        Escaping, Parameter(help="Whether the text has &, < and > escaped. auto: if older than April 2023.")
    ] = "auto",
    data: Data = None,
) -> None:
    """Import Reddit archives, with the site running or not. Running it again adds no duplicate."""
    check(files)
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    options = Options(moderator, into, publish_private, escaped)
    async with open_site(data, create=True) as stores:
        began = time.monotonic()
        with _Bar() as bar:
            report = await import_archives(stores, files, options, all_consumers(), bar)
        seconds = time.monotonic() - began
    if any(report.counts[outcome] for outcome in _CHANGES) and _may_be_serving(data):
        # Until then a web process may answer from its copy of a page.
        await asyncio.sleep(TRUST_SECONDS)
    _summarise(report, seconds)
    if report.errors:
        raise Problem(
            "\n".join([*_some(report.errors), "The import is incomplete. Mend that and run it again."])
        )


class _Bar(Progress):
    """A bar on a terminal, and a line for each step anywhere else."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
        super().__init__(
            *columns, TimeRemainingColumn(), console=console, transient=True, disable=not console.is_terminal
        )
        self._step = self.add_task("Starting", total=None)

    def begin(self, step: str, total: int | None) -> None:
        self.remove_task(self._step)
        self._step = self.add_task(step, total=total)
        if self.disable:
            print(step, file=sys.stderr, flush=True)

    def reach(self, done: int) -> None:
        self.update(self._step, completed=done)


def _may_be_serving(data: Path | None) -> bool:
    settings = load_settings(data)
    return bool(settings.database_url or data_folder.running_site(settings.data))


def _summarise(report: Report, seconds: float) -> None:
    print(f"Read {report.records:,} records in {seconds:.1f} s ({report.records / seconds:,.0f} a second).")
    for outcome in Outcome:
        if report.counts[outcome] or outcome in _ALWAYS_SHOWN:
            print(f"{report.counts[outcome]:>12,} {outcome.value}")
    if report.communities:
        print("Communities:", ", ".join(_some(report.communities)))
    if report.absent_posts:
        print("Absent posts include", ", ".join(f"t3_{post}" for post in report.absent_posts) + ".")
        print("Import the posts, then these comments again.")
    for line in report.bad_lines:
        print("Bad line:", line)
    if unnamed := report.counts[Outcome.BAD_LINE] - len(report.bad_lines):
        print(f"And {unnamed:,} more bad lines.")
    sys.stdout.flush()


def _some(lines: list[str]) -> list[str]:
    more = len(lines) - MOST_NAMED
    return lines[:MOST_NAMED] + ([f"and {more:,} more"] if more > 0 else [])
