"""What every new item gets in its transaction."""

from hubbub.features.things import fresh
from hubbub.features.things.models import WRITTEN, Ref
from hubbub.features.votes import store as votes
from hubbub.infra.events import emit
from hubbub.infra.postgres import Connection


async def send_to_screening(conn: Connection, author_id: int, ref: Ref) -> None:
    await votes.insert_authors_vote(conn, author_id, ref)
    await fresh.add(conn, author_id, ref)
    await emit(conn, WRITTEN, [ref])
