"""Casting a vote. Concurrent votes in one process share their reads, one statement and one commit."""

from collections.abc import Awaitable

from msgspec import Struct

from hubbub.core.errors import Invalid, NotFound, Problem
from hubbub.core.ids import parse_id
from hubbub.features.access import gate
from hubbub.features.access.overlay import Overlays
from hubbub.features.access.viewer import Viewer
from hubbub.features.things.models import SCORED
from hubbub.features.votes import store, targets
from hubbub.infra.batching import Batcher
from hubbub.infra.events.backlog import ROOMY, Backlog
from hubbub.infra.stores import Stores

# Few enough that the counter works them off well within a minute.
MOST_UNCOUNTED = 250_000


class _Ballot(Struct, gc=False):
    viewer: Viewer
    item_id: int
    on_comment: bool
    direction: int
    network: int


def vote(stores: Stores, viewer: Viewer, public_id: str, direction: int, network: int = 0) -> Awaitable[None]:
    """Sets the viewer's final direction on a post or comment. It is durable once awaited."""
    if direction not in (1, 0, -1):
        raise Invalid("direction", "The direction is 1, -1 or 0.")
    comment_id = parse_id("c", public_id)
    item_id = comment_id or parse_id("p", public_id)
    if item_id is None:
        raise NotFound("item")
    return stores.part(_batcher)(_Ballot(viewer, item_id, comment_id is not None, direction, network))


def _batcher(stores: Stores) -> Batcher[_Ballot, None]:
    backlog = Backlog(stores.db, {store.CAST: MOST_UNCOUNTED, store.COUNTED: ROOMY, SCORED: ROOMY})

    async def commit(ballots: list[_Ballot]) -> list[Problem | None]:
        await backlog.admit(len(ballots))
        async with stores.db.connection() as conn:
            items = await targets.load(
                conn,
                [ballot.item_id for ballot in ballots if not ballot.on_comment],
                [ballot.item_id for ballot in ballots if ballot.on_comment],
            )
            refusals: list[Problem | None] = []
            last_votes = {}
            for ballot in ballots:
                viewer, item = ballot.viewer, items.get(ballot.item_id)
                if item is None or bool(item.comment_id) != ballot.on_comment:
                    refusals.append(NotFound("item"))
                    continue
                refusals.append(gate.refusal_to_vote(viewer, item, item.home))
                if refusals[-1] is None:
                    last_votes[viewer.id, ballot.item_id] = (
                        viewer.id,
                        item.post_id,
                        item.comment_id,
                        ballot.direction,
                        item.home.id,
                        item.author_id or 0,
                        ballot.network,
                    )
            await store.cast(conn, last_votes.values())
        return refusals

    return Batcher(commit, among=stores.part(Overlays).login)
