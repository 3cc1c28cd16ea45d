"""The step between writing and publication. Nothing enters anyone else's list before it has passed here."""

from hubbub.features.things import changes
from hubbub.features.things import store as things
from hubbub.features.things.models import WRITTEN
from hubbub.infra.events import Batch


async def screen(batch: Batch) -> None:
    found = await things.load(batch.conn, batch.of(WRITTEN))
    waiting = [thing for thing in found.values() if thing.screened < thing.revision]
    await changes.publish(batch.conn, [(thing.ref, thing.revision, "visible") for thing in waiting])
