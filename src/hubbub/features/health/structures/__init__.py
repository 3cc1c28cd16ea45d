"""Every derived structure. A new one is a module here, on `TableCheck` or `CacheCheck` if either fits."""

from hubbub.features.health.structures import (
    counts,
    follows,
    karma,
    listings,
    scores,
    search,
    threads,
    timelines,
    unread,
    vote_copies,
)

# Each comes after those it is derived from, so that one pass repairs them all.
STRUCTURES = (
    *vote_copies.STRUCTURES,
    *scores.STRUCTURES,
    *karma.STRUCTURES,
    *counts.STRUCTURES,
    *follows.STRUCTURES,
    *unread.STRUCTURES,
    *listings.STRUCTURES,
    *threads.STRUCTURES,
    *timelines.STRUCTURES,
    *search.STRUCTURES,
)
