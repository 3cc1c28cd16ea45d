"""List and retry the events that the worker parked after repeated failures."""

from typing import Annotated

from cyclopts import App, Parameter, validators

from hubbub.cli._options import Data
from hubbub.cli._site import open_site
from hubbub.infra.events import dead_letters

MOST_SHOWN = 1_000_000

Queue = Annotated[str | None, Parameter(help="Only those of this queue.")]
Limit = Annotated[
    int, Parameter(help="How many to show.", validator=validators.Number(gte=1, lte=MOST_SHOWN))
]

command = App(name="dead-letters", help=__doc__)


@command.command(name="list")
async def show(*, queue: Queue = None, limit: Limit = 100, data: Data = None) -> None:
    """Show parked events and their errors, oldest first."""
    async with open_site(data, writes=False) as stores:
        letters = await dead_letters.oldest(stores.db, limit, queue)
        total = await dead_letters.count(stores.db, queue)
    for letter in letters:
        parked_at = f"{letter.parked_at:%Y-%m-%dT%H:%M:%SZ}"
        print(parked_at, letter.queue, letter.topic, letter.event, letter.error, sep="  ")
    print(f"Shown: {len(letters):,} of {total:,}." if total else "No events are parked.")


@command.command
async def retry(*, queue: Queue = None, data: Data = None) -> None:
    """Give parked events back to the worker."""
    async with open_site(data, writes=False) as stores:
        count = await dead_letters.retry(stores.db, queue)
    print(f"Given back to the worker: {count:,}." if count else "No events are parked.")
