"""What every new item gets: room in the worker's queues, and the rest of its transaction."""

from hubbub.features.things import fresh
from hubbub.features.things.models import CHANGED, WRITTEN, Ref
from hubbub.features.votes import store as votes
from hubbub.infra.events import emit
from hubbub.infra.events.backlog import ROOMY, Backlog
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores


async def admit_item(stores: Stores) -> None:
    await stores.part(_backlog).admit()


def _backlog(stores: Stores) -> Backlog:
    return Backlog(stores.db, {WRITTEN: ROOMY, CHANGED: ROOMY})


async def send_to_screening(conn: Connection, author_id: int, ref: Ref) -> None:
    await votes.insert_authors_vote(conn, author_id, ref)
    await fresh.add(conn, author_id, ref)
    await emit(conn, WRITTEN, [ref])
