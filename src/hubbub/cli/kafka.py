"""Take the waiting events out of Kafka, to turn it off or after it has lost some."""

from typing import Annotated

from cyclopts import App, Parameter

from hubbub.cli._options import Data
from hubbub.cli._site import open_site
from hubbub.core.errors import Problem
from hubbub.features.health import lost_events
from hubbub.infra.events import receipts

command = App(name="kafka", help=__doc__)


@command.command
async def recall(*, data: Data = None) -> None:
    """Bring the events that wait in Kafka back into the database."""
    async with open_site(data, writes=False) as stores:
        print(f"Brought back from Kafka: {await receipts.recall(stores):,}.")
        if left := await receipts.count(stores.db):
            raise Problem(
                f"Still in Kafka: {left:,}. Either a worker is still relaying, so restart each without "
                "HUBBUB_KAFKA_BROKERS and run this again, or Kafka has lost them: see docs/kafka.md."
            )


@command.command
async def abandon(
    *, yes: Annotated[bool, Parameter(help="Confirms it.", negative="")] = False, data: Data = None
) -> None:
    """Give up the events that wait in Kafka, when it has lost them for good."""
    async with open_site(data, writes=False) as stores:
        if not yes:
            count = await receipts.count(stores.db)
            raise Problem(f"Events in Kafka: {count:,}. Try `hubbub kafka recall` first, or add --yes.")
        print(
            f"Given up: {await lost_events.abandon(stores):,}. Now start a worker and run `hubbub rebuild`."
        )
