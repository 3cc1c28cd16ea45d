"""The counter: folds votes into totals and karma, updating each item once a batch."""

from collections.abc import Iterable

from hubbub.features.accounts import store as accounts
from hubbub.features.things import changes
from hubbub.features.votes import store
from hubbub.infra.events import Batch, Consumer, emit
from hubbub.infra.postgres import Connection


async def count_votes(batch: Batch) -> None:
    conn, checks_on = batch.conn, batch.stores.settings.vote_checks == "on"
    if cast := batch.of(store.CAST):
        await apply_totals(conn, await store.copy_by_item(conn, cast, checks_on=checks_on))
        await emit(conn, store.COUNTED, cast)
    if reviewed := batch.of(store.REVIEWED):
        await apply_totals(conn, await store.review(conn, reviewed, checks_on=checks_on))


async def apply_totals(conn: Connection, differences: Iterable[Iterable[int]]) -> None:
    await accounts.add_karma(conn, await changes.add_votes(conn, differences))


CONSUMERS = [Consumer("counter", count_votes, pace=1.0, batch_size=20_000, quota=4000)]
