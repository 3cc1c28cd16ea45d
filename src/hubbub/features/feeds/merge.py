"""Merges communities' hot listings. Pure."""

import heapq
from collections.abc import Sequence
from typing import TypeAlias

from hubbub.features.listings.models import Entry

# (whether its community is dormant, distance below that community's first post, -hot, -id)
Rank: TypeAlias = tuple[bool, float, float, int]


def ranks_of(entries: Sequence[Entry], active_since_id: int) -> list[Rank]:
    """Hot is logarithmic in score, so the distance below a community's own first post cancels its size."""
    if not entries:
        return []
    first = entries[0][0]
    dormant = all(-negated_id < active_since_id for _, negated_id, _ in entries)
    return [(dormant, negated_hot - first, negated_hot, negated_id) for negated_hot, negated_id, _ in entries]


def merge(lists: Sequence[Sequence[Rank]], count: int) -> list[int]:
    """The first `count` post ids, touching no more of each list than it gives."""
    heads = [(ranks[0], 0, ranks) for ranks in lists if ranks]
    heapq.heapify(heads)
    ids: list[int] = []
    while heads and len(ids) < count:
        rank, index, ranks = heads[0]
        ids.append(-rank[3])
        index += 1
        if index < len(ranks):
            heapq.heapreplace(heads, (ranks[index], index, ranks))
        else:
            heapq.heappop(heads)
    return ids
