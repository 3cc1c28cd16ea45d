"""The following feed's inboxes, and the lists of authors' own posts that it merges in."""

from functools import partial

from hubbub.core.ids import format_id
from hubbub.features.feeds import checks, timelines
from hubbub.features.health.models import Cursor, Stretch, Structure
from hubbub.infra.events import outbox
from hubbub.infra.stores import Stores

ACCOUNTS_AT_ONCE = 100
QUEUES = ("fanout", "wide_fanout")


async def _inspect(stores: Stores, after: Cursor) -> Stretch:
    ids: list[int] = await stores.db.fetchval(
        "SELECT ARRAY(SELECT id FROM accounts WHERE id > $1 ORDER BY id LIMIT $2)",
        after[0] if after else 0,
        ACCOUNTS_AT_ONCE,
    )
    wrong = await checks.drifted(stores, ids)
    # A push that is on its way looks like a lost one, so only a difference between two idle moments counts.
    for compare_again in (True, False):
        if wrong and await outbox.queues_with_work(stores.db, QUEUES):
            wrong = []
        if wrong and compare_again:
            wrong = await checks.drifted(stores, wrong)
    return Stretch(
        len(ids),
        ids[-1:] if len(ids) == ACCOUNTS_AT_ONCE else None,
        [f"the following feed of {format_id('u', id_)} differs from the posts" for id_ in wrong],
        partial(timelines.drop, stores, wrong) if wrong else None,
    )


STRUCTURES = [Structure("following feeds", _inspect)]
