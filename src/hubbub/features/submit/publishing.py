"""Storing new items. Concurrent ones in a process share one statement and one commit."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeAlias

from hubbub.core.errors import Problem, Unavailable
from hubbub.features.things import fresh
from hubbub.features.things import store as things
from hubbub.features.things.models import CHANGED, WRITTEN
from hubbub.features.things.submissions import Submission
from hubbub.features.votes import store as votes
from hubbub.infra import idempotency
from hubbub.infra.batching import Batcher
from hubbub.infra.events import emitted
from hubbub.infra.events.backlog import ROOMY, Backlog
from hubbub.infra.idempotency import Claim
from hubbub.infra.postgres import Connection, Sql, write_together
from hubbub.infra.stores import Stores

# Gives the item that has this id, or raises the reason why it may not be written. It gets a connection when
# the item has a transaction of its own.
Prepare: TypeAlias = Callable[[int, Connection | None], Awaitable[Submission]]
_Ask: TypeAlias = tuple[Submission, Claim | None]


async def publish(
    stores: Stores, author_id: int, claim: Claim | None, prepare: Prepare, *, alone: bool
) -> int:
    """Returns the item's id once it is durable, or for a repeated request, that of the first one's item.

    An item whose preparation locks or writes rows needs a transaction `alone`.
    """
    await stores.part(_backlog).admit()
    new_id = await stores.ids.next()
    if not alone:
        try:
            submission = await prepare(new_id, None)
        except Problem:
            if claim is None:  # A repeat gets its first answer, even if it would be refused by now.
                raise
        else:
            return await stores.part(_batcher)((submission, claim))
    async with stores.db.transaction() as conn:
        if earlier := await idempotency.earlier_result(conn, author_id, claim, new_id):
            return earlier
        await add_items(conn, [await prepare(new_id, conn)])
    return new_id


async def add_items(sql: Sql, submissions: Sequence[Submission]) -> None:
    """Stores them with their authors' votes, and sends them to screening, all in one statement."""
    if submissions:
        items = [(each.author_id, *each.ref) for each in submissions]
        rows = [*things.inserts(submissions), *votes.authors_votes(items), fresh.added(items)]
        await write_together(sql, [*rows, emitted(WRITTEN, [item[1:] for item in items])])


def _backlog(stores: Stores) -> Backlog:
    return Backlog(stores.db, {WRITTEN: ROOMY, CHANGED: ROOMY})


def _batcher(stores: Stores) -> Batcher[_Ask, int]:
    async def commit(asks: list[_Ask]) -> list[int | Exception]:
        claims = [(each.author_id, claim, each.id) for each, claim in asks]
        has_keys = any(claim for _, claim in asks)  # Claiming them takes a statement of its own.
        try:
            async with stores.db.transaction() if has_keys else stores.db.connection() as conn:
                results = list(zip(asks, await idempotency.earlier_results(conn, claims), strict=True))
                await add_items(conn, [each for (each, _), earlier in results if earlier is None])
        except Unavailable:
            raise
        except Exception as error:
            # An item that the database refuses fails alone.
            return [error] if len(asks) == 1 else [answer for ask in asks for answer in await commit([ask])]
        return [earlier or each.id for (each, _), earlier in results]

    return Batcher(commit)
