"""The state of the whole site, as `/metrics` and the status page tell it."""

import time
from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from hubbub.infra.events.outbox import LANES
from hubbub.infra.logs import scrub
from hubbub.infra.metrics.tally import BOUNDS
from hubbub.infra.postgres import Sql
from hubbub.infra.stores import Stores
from hubbub.infra.valkey import ValkeyDown

# A process that has missed a few reports counts as gone.
ALIVE_SECONDS = 20
# Counting a queue stops after this many rows, so that looking at a backlog does not add to it.
MOST_ROWS = 50_000

QUEUES = "(SELECT DISTINCT queue AS name FROM routes) AS queues"
_OLDEST_IN_LANE = """(
    SELECT extract(epoch FROM now() - due_at)::float8 FROM outbox
    WHERE queue = queues.name AND lane = {} AND due_at <= now() ORDER BY id LIMIT 1
)"""
OLDEST_DUE = f"greatest({', '.join(map(_OLDEST_IN_LANE.format, LANES))})"


class Queue(NamedTuple):
    name: str
    lag: float
    depth: int
    dead_letters: int


class JobRun(NamedTuple):
    name: str
    started_at: datetime
    finished_at: datetime | None
    error: str | None


class Traffic(NamedTuple):
    """Sums over a stretch of time, and its worst lag."""

    requests: float = 0
    errors: float = 0
    seconds: float = 0
    pages_asked: float = 0
    pages_built: float = 0
    lag: float = 0


class Route:
    """Every request that a route has answered."""

    def __init__(self) -> None:
        self.statuses: defaultdict[int, int] = defaultdict(int)
        self.buckets = [0] * (len(BOUNDS) + 1)
        self.seconds = 0.0


async def queues(sql: Sql) -> list[Queue]:
    rows = await sql.fetch(
        f"""
        SELECT name, coalesce({OLDEST_DUE}, 0),
            (SELECT coalesce(sum(size), 0) FROM (SELECT size FROM outbox WHERE queue = name LIMIT $1) AS head),
            coalesce(parked, 0)
        FROM {QUEUES}
        LEFT JOIN (SELECT queue, count(*) AS parked FROM dead_letters GROUP BY queue) AS dead ON queue = name
        ORDER BY name
        """,
        MOST_ROWS,
    )
    return [Queue(*row) for row in rows]


async def jobs(sql: Sql) -> list[JobRun]:
    """The last run of each, failures first."""
    rows = await sql.fetch(
        "SELECT name, started_at, finished_at, error FROM jobs ORDER BY error IS NULL, name"
    )
    return [
        JobRun(name, started, finished, error and scrub(error)) for name, started, finished, error in rows
    ]


async def processes(sql: Sql) -> dict[str, int]:
    """How many of each role are running."""
    rows = await sql.fetch(
        "SELECT role, count(*) FROM processes WHERE seen_at > now() - make_interval(secs => $1) GROUP BY role",
        ALIVE_SECONDS,
    )
    return {"web": 0, "worker": 0} | {row["role"]: row["count"] for row in rows}


async def counters(sql: Sql) -> dict[str, int]:
    return {row["name"]: row["total"] for row in await sql.fetch("SELECT name, total FROM counters")}


async def routes(sql: Sql) -> dict[tuple[str, str], Route]:
    """By method and route."""
    found: defaultdict[tuple[str, str], Route] = defaultdict(Route)
    for method, name, status, bucket, requests, seconds in await sql.fetch(
        "SELECT method, route, status, bucket, requests, seconds FROM request_totals ORDER BY 1, 2, 3"
    ):
        route = found[method, name]
        route.statuses[status] += requests
        route.buckets[bucket] += requests
        route.seconds += seconds
    return found


async def history(sql: Sql, steps: int, step_minutes: int) -> list[Traffic]:
    """Oldest first. The last step ends with the present minute."""
    first = int(time.time() // 60) + 1 - steps * step_minutes
    rows = await sql.fetch(
        """
        SELECT (minute - $1) / $2, sum(requests), sum(errors), sum(seconds), sum(pages_asked), sum(pages_built),
            max(lag)
        FROM traffic WHERE minute >= $1 GROUP BY 1
        """,
        first,
        step_minutes,
    )
    found = {step: Traffic(*figures) for step, *figures in rows}
    return [found.get(step, Traffic()) for step in range(steps)]


async def valkey_is_up(stores: Stores) -> bool:
    try:
        await stores.valkey.call(("PING",))
    except ValkeyDown:
        return False
    return True
