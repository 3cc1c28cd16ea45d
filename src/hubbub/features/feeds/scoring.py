"""Scores and mixes the best feed's candidates. Pure."""

import heapq
import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self, TypeAlias

from hubbub.features.access.viewer import Viewer
from hubbub.features.feeds.affinity import History

TOP_COMMUNITIES = 10
# A join or a follow counts as much as a view, for as long as it lasts. Each earlier join counts a little less.
JOIN = 1.0
EARLIER_JOIN = 0.95
FOLLOW = 1.0
# Tallies are scaled by the largest, or by this if it is larger, so that one stray view is no passion.
FULL_TALLY = 5.0
LONGEST_RUN = 2
# How far down the ranking to look for a post that breaks a run.
LOOK_AHEAD = 60


class Candidate(NamedTuple):
    id: int
    community_id: int
    author_id: int  # 0 when the account is gone.
    score: int
    comments: int
    created_at: float  # Unix seconds.


class Taste(NamedTuple):
    """A member's affinity, from 0 to 1."""

    communities: Mapping[int, float]
    authors: Mapping[int, float]
    seen: frozenset[int]

    @classmethod
    def of(cls, viewer: Viewer, history: History, followed: Sequence[int], now: float) -> Self:
        """`followed` are the authors among the candidates whom the viewer follows."""
        tallies = history.tallies_at(now)
        for age, community_id in enumerate(viewer.joined[:TOP_COMMUNITIES]):
            tallies[community_id] = tallies.get(community_id, 0) + JOIN * EARLIER_JOIN**age
        for author_id in followed:
            tallies[-author_id] = tallies.get(-author_id, 0) + FOLLOW
        scale = max([FULL_TALLY, *tallies.values()])
        return cls(
            {target: tally / scale for target, tally in tallies.items() if target > 0},
            {-target: tally / scale for target, tally in tallies.items() if target < 0},
            frozenset(history.seen),
        )

    def top_communities(self, viewer: Viewer) -> list[int]:
        wanted = [id_ for id_ in self.communities if not viewer.mutes(id_)]
        return heapq.nlargest(TOP_COMMUNITIES, wanted, key=self.communities.__getitem__)


# Gives each candidate a number, in order; higher comes first. The last argument is the Unix time.
Scorer: TypeAlias = Callable[[Sequence[Candidate], Taste, float], Sequence[float]]


def score(hours: float, points: int, comments: int, affinity: float) -> float:
    engagement = 0.2 + math.log10(1 + (points if points > 0 else 0) + 4 * comments)
    return engagement * (0.1 + affinity) / math.pow(hours + 2, 1.5)


def default_scorer(candidates: Sequence[Candidate], taste: Taste, now: float) -> list[float]:
    of_community, of_author = taste.communities.get, taste.authors.get
    return [
        score(
            (now - created_at) / 3600 if now > created_at else 0,
            points,
            comments,
            max(of_community(community_id, 0.0), of_author(author_id, 0.0)),
        )
        for _, community_id, author_id, points, comments, created_at in candidates
    ]


def mix(ranked: Sequence[Candidate], count: int) -> list[int]:
    """The first `count` ids, in rank order except where that would prolong a run of one author or community."""
    waiting = list(ranked)
    mixed: list[Candidate] = []
    while waiting and len(mixed) < count:
        run = mixed[-LONGEST_RUN:] if len(mixed) >= LONGEST_RUN else []
        communities, authors = {c.community_id for c in run}, {c.author_id for c in run}
        tired_community = communities.pop() if len(communities) == 1 else None
        tired_author = authors.pop() if len(authors) == 1 else None
        chosen, least_repeats = 0, 3
        for index in range(min(len(waiting), LOOK_AHEAD)):
            candidate = waiting[index]
            repeats = (candidate.community_id == tired_community) + (candidate.author_id == tired_author)
            if repeats < least_repeats:
                chosen, least_repeats = index, repeats
                if not repeats:
                    break
        mixed.append(waiting.pop(chosen))
    return [candidate.id for candidate in mixed]
