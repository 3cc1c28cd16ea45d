"""The best feed: a few hundred candidates, ranked for one member."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from hubbub.features.access.viewer import Viewer
from hubbub.features.cards.models import Card, CardPage
from hubbub.features.feeds import following, snapshots
from hubbub.features.feeds.affinity import NO_HISTORY, Affinities, History
from hubbub.features.feeds.home import SPARE, CommunityRanks
from hubbub.features.feeds.merge import merge
from hubbub.features.feeds.ranker import Ranker
from hubbub.features.feeds.scoring import Candidate, Taste, mix
from hubbub.features.listings.models import EVERYTHING, HOT, SERVED
from hubbub.features.listings.reader import HEAD, ListingReader
from hubbub.features.things.models import Thing
from hubbub.infra.stores import Stores

POSTS_EACH = 20
FOLLOWED_POSTS = 30
POPULAR_POSTS = 100
# Whoever has fewer unseen candidates than this is a newcomer, and gets popular posts too.
ENOUGH_CANDIDATES = 50
PIN_SECONDS = 300


class BestPage(NamedTuple):
    page: CardPage[Thing]
    reasons: list[str]  # Why each card is there.


async def best(stores: Stores, viewer: Viewer, *, limit: int, after: str | None = None) -> BestPage:
    history = NO_HISTORY
    if viewer.id and viewer.attrs.personalised:
        history = await stores.part(Affinities).history_of(viewer.id)
    if after:

        async def rank_all() -> Sequence[int]:
            return mix(await _ranked(stores, viewer, history), SERVED)

        page = await snapshots.later_page(
            stores, viewer, "best", rank_all, after=after, limit=limit, seconds=PIN_SECONDS
        )
    else:
        ranked = await _ranked(stores, viewer, history)
        for count in (limit + SPARE, SERVED):
            is_whole = count >= len(ranked)
            page = await snapshots.first_page(
                stores, viewer, mix(ranked, count), limit=limit, is_whole=is_whole
            )
            if is_whole or len(page.cards) == limit:
                break
    read = set(history.targets)
    return BestPage(page, [_reason(viewer, read, card) for card in page.cards])


async def _ranked(stores: Stores, viewer: Viewer, history: History) -> list[Candidate]:
    ranker, now = stores.part(Ranker), time.time()
    followed_ids = (await following.newest(stores, viewer, FOLLOWED_POSTS))[0] if viewer.id else ()
    followed = await ranker.candidates(followed_ids)
    taste = Taste.of(viewer, history, list({c.author_id for c in followed} - {viewer.id}), now)
    heads = await stores.part(CommunityRanks).of(taste.top_communities(viewer), HEAD)
    ids = {-rank[3] for ranks in heads for rank in ranks[:POSTS_EACH]}.union(followed_ids) - taste.seen
    popular: list[int] = []
    if len(ids) < ENOUGH_CANDIDATES:
        listing = await stores.part(ListingReader).head(EVERYTHING, HOT, POPULAR_POSTS)
        popular = [entry[2][0] for entry in listing.entries]
        ids = ids.union(popular) - taste.seen
    candidates = await ranker.candidates(ids)
    ranked = await ranker.ranked(candidates, taste)
    if ranked is None:
        by_id = {candidate.id: candidate for candidate in candidates}
        plain = dict.fromkeys([*merge(heads, SERVED), *followed_ids, *popular])
        return [by_id[id_] for id_ in plain if id_ in by_id]
    return ranked


def _reason(viewer: Viewer, read: set[int], card: Card[Thing]) -> str:
    author, community = card.author, card.community
    if author is not None:
        if author.id == viewer.id:
            return "You posted this"
        if viewer.follows(author.id):
            return f"You follow u/{author.name}"
    if community.id in read and not community.is_profile:
        return f"You have been reading r/{community.name}"
    if author is not None and not read.isdisjoint((-author.id, community.id)):
        return f"You have been reading u/{author.name}"
    if community.id in viewer.joined:
        return f"You joined r/{community.name}"
    return "Popular on this site"
