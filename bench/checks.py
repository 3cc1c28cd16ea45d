"""What must hold after a run of writes. Each function returns the faults that it finds."""

import time
from collections import Counter
from collections.abc import Sequence

from bench.client import Request
from bench.sites import Site
from bench.wrk import Outcome

DRAIN_SECONDS = 5
PATIENCE_SECONDS = 180

# A vote's version rises only when its direction changes, so the sum counts real flips and nothing else.
_STORED = """
    SELECT (SELECT sum(version) FROM votes) - posts - comments AS vote, posts, comments,
        (SELECT count(*) FROM dead_letters) AS parked
    FROM (SELECT count(*) AS posts FROM posts) AS p, (SELECT count(*) AS comments FROM comments) AS c
"""
_MISCOUNTED = """
    SELECT count(*) FROM (
        SELECT id, 0, ups, downs FROM posts UNION ALL SELECT post_id, id, ups, downs FROM comments
    ) AS item (post_id, comment_id, ups, downs) LEFT JOIN (
        SELECT post_id, comment_id, count(*) FILTER (WHERE direction = 1), count(*) FILTER (WHERE direction = -1)
        FROM votes GROUP BY 1, 2
    ) AS recount (post_id, comment_id, ups, downs) USING (post_id, comment_id)
    WHERE (item.ups, item.downs) IS DISTINCT FROM (recount.ups, recount.downs)
"""


def stored(site: Site) -> Counter[str]:
    """Keyed by the last word of the address that writes each kind."""
    return Counter({kind: int(count) for kind, count in site.sql(_STORED)[0].items()})


def drained(site: Site) -> list[str]:
    """Goes on waiting after a failure, so that the next row starts clean."""
    began, late = time.monotonic(), []
    while queues := site.value("SELECT array_agg(DISTINCT queue) FROM outbox"):
        waited = time.monotonic() - began
        if waited > DRAIN_SECONDS:
            late = [f"{', '.join(queues)} still had events after {waited:.0f} s"]
        if waited > PATIENCE_SECONDS:
            break
        time.sleep(0.1)
    return late


def writes_kept(site: Site, before: Counter[str], writes: Sequence[tuple[Request, Outcome]]) -> list[str]:
    """Requests that were in flight when wrk stopped may have been stored or not."""
    added, faults = stored(site) - before, []
    for request, outcome in writes:
        kind = request.path.partition("?")[0].rstrip("/").rpartition("/")[2]
        acknowledged = outcome.answered - outcome.refused
        if not acknowledged <= added[kind] <= outcome.sent:
            faults.append(f"{acknowledged:,} writes to /{kind} acknowledged, but {added[kind]:,} stored")
    if added["parked"]:
        faults.append(f"{added['parked']:,} events parked")
    if wrong := site.value(_MISCOUNTED):
        faults.append(f"{wrong:,} totals differ from a recount")
    return faults
