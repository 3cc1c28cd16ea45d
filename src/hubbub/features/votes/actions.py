"""Casting a vote. Concurrent votes in one process share their reads, one statement and one commit."""

from typing import NamedTuple

from hubbub.core.errors import Invalid, NotFound, Problem
from hubbub.core.ids import parse_id
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.communities import store as communities
from hubbub.features.things import store as things
from hubbub.features.things.models import SCORED
from hubbub.features.votes import store
from hubbub.infra.batching import Batcher
from hubbub.infra.events.backlog import ROOMY, Backlog
from hubbub.infra.stores import Stores

# Few enough that the counter works them off well within a minute.
MOST_UNCOUNTED = 250_000


class _Ballot(NamedTuple):
    viewer: Viewer
    item_id: int
    on_comment: bool
    direction: int
    network: int


async def vote(stores: Stores, viewer: Viewer, public_id: str, direction: int, network: int = 0) -> None:
    """Sets the viewer's final direction on a post or comment. It is durable when this returns."""
    if direction not in (1, 0, -1):
        raise Invalid("direction", "The direction is 1, -1 or 0.")
    comment_id = parse_id("c", public_id)
    item_id = comment_id or parse_id("p", public_id)
    if item_id is None:
        raise NotFound("item")
    await stores.part(_batcher)(_Ballot(viewer, item_id, comment_id is not None, direction, network))


def _batcher(stores: Stores) -> Batcher[_Ballot, None]:
    backlog = Backlog(stores.db, {store.CAST: MOST_UNCOUNTED, store.COUNTED: ROOMY, SCORED: ROOMY})

    async def commit(ballots: list[_Ballot]) -> list[Problem | None]:
        await backlog.admit(len(ballots))
        async with stores.db.connection() as conn:
            post_of = await things.posts_of_comments(conn, [b.item_id for b in ballots if b.on_comment])
            refs = [
                (post_of.get(id_, 0), id_) if on_comment else (id_, 0) for _, id_, on_comment, _, _ in ballots
            ]
            items = await things.load(conn, set(refs), with_text=False)
            homes = await communities.by_ids(conn, {item.community_id for item in items.values()})
            refusals: list[Problem | None] = []
            last_votes = {}
            for (viewer, item_id, _, direction, network), ref in zip(ballots, refs, strict=True):
                item = items.get(item_id)
                if item is None or item.post_id != ref[0] or item.community_id not in homes:
                    refusals.append(NotFound("item"))
                    continue
                refusals.append(gate.refusal_to_vote(viewer, item, homes[item.community_id]))
                if refusals[-1] is None:
                    last_votes[viewer.id, item_id] = (
                        viewer.id,
                        *ref,
                        direction,
                        item.community_id,
                        item.author_id or 0,
                        network,
                    )
            await store.cast(conn, last_votes.values())
        return refusals

    return Batcher(commit)
