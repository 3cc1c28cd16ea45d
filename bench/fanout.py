"""Count the fan-out's inbox writes on a follow graph, and time one post to 9,999 followers.

Run it as `python -m bench.fanout GRAPH`. Line N of the graph lists the accounts that account N follows.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cyclopts import App
from xopen import xopen

from bench import sites, table, usage
from hubbub.core.ids import backdated_id, time_of
from hubbub.features.access.standing import load_viewers
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import follows
from hubbub.features.feeds import following, pushing, timelines
from hubbub.features.submit.posts import NewPost, submit_post
from hubbub.features.things import bulk
from hubbub.features.things.models import CHANGED
from hubbub.infra.events import emit
from hubbub.infra.stores import Stores, open_stores
from hubbub.runtime import processes
from hubbub.runtime.servers import running_servers

NO_THRESHOLD = 1_000_000_000
THRESHOLDS = (NO_THRESHOLD, 5000, 1000, 200)
# Everyone posts in turn, in waves small enough that no inbox overflows before its new posts are counted.
WAVES = 4
CROWD = 9999
TARGET_SECONDS = 5.0
PATIENCE_SECONDS = 300
CHUNK = 500
COLUMNS = (
    "Threshold",
    "Celebrities",
    "Inbox writes",
    "Largest fan-out",
    "Lists read, mean and worst",
    "Seconds",
)

app = App(name="python -m bench.fanout", help=__doc__, version_flags=())


@app.default
def main(graph: Path) -> int:
    """Exits with 1 if the inboxes differ from what the graph calls for."""
    with xopen(graph) as lines:
        followed = [list(map(int, line.split())) for line in lines]
    with (
        tempfile.TemporaryDirectory(prefix="hubbub-fanout-") as scratch,
        running_servers(sites.settings_for(Path(scratch, "site"))) as servers,
    ):
        asyncio.run(servers.migrate())

        async def measure() -> bool:
            async with open_stores(servers.settings) as stores:
                return await _measure(stores, followed)

        return int(not asyncio.run(measure()))


async def _measure(stores: Stores, followed: list[list[int]]) -> bool:
    ids = await _add_accounts(stores, max(len(followed), CROWD) + 1)
    star, people = ids[-1], ids[: len(followed)]
    async with stores.db.transaction() as conn:
        await follows.add_many(conn, [(ids[n], ids[m]) for n, others in enumerate(followed) for m in others])
    await stores.db.execute("ANALYZE")
    viewers = list((await load_viewers(stores.db, people)).values())
    audience = Counter(ids[m] for others in followed for m in others)
    print(table.heading(COLUMNS))
    is_right = True
    for threshold in THRESHOLDS:
        await stores.db.execute("TRUNCATE posts, celebrities, fanouts, outbox")
        await stores.valkey.call(("FLUSHALL",))
        await _make_active(stores, viewers)
        written: Counter[int] = Counter()
        seconds = 0.0
        with _worker(stores, threshold, "--only", "fanout,wide_fanout"):
            for wave in range(WAVES):
                authors = await _post_once(stores, people[wave::WAVES])
                seconds += await _until_drained(stores)
                for inbox in await _inboxes(stores, viewers):
                    written.update(authors[id_] for id_ in inbox if id_ in authors)
        famous = (await stores.part(pushing.UnpushedCache).get(anew=True)).authors
        # Their own posts are not counted.
        lists = [len(await following.timelines_of(stores, viewer)) - 1 or 1 for viewer in viewers]
        is_right &= written == {id_: count for id_, count in audience.items() if count < threshold}
        cells = (
            "none" if threshold == NO_THRESHOLD else f"{threshold:,}",
            *(f"{figure:,}" for figure in (len(famous), written.total(), max(written.values(), default=0))),
            f"{sum(lists) / len(lists):.2f}, {max(lists)}",
            f"{seconds:.1f}",
        )
        print(table.line(cells), flush=True)
    reached, seconds, cpu = await _time_one_post(stores, star, ids[:CROWD])
    print(
        f"\nOne post reached {reached:,} of {CROWD:,} followers in {seconds:.2f} s (target {TARGET_SECONDS:.0f} s)."
    )
    costs = ", ".join(f"{kind} {cpu[kind] / CROWD * 1e6:.0f}" for kind in ("worker", "postgres", "valkey"))
    print(f"CPU µs for each write to a full inbox: {costs}.")
    return is_right and reached == CROWD


async def _time_one_post(stores: Stores, author_id: int, crowd: list[int]) -> tuple[int, float, Counter[str]]:
    """From submitting, through screening, until the fan-out's queues are empty."""
    async with stores.db.transaction() as conn:
        await follows.add_many(conn, [(id_, author_id) for id_ in crowd])
    await _post_once(stores, [author_id] * timelines.KEPT)  # A full inbox costs the most to write.
    viewers = await load_viewers(stores.db, [author_id, *crowd])
    author = viewers.pop(author_id)
    await _make_active(stores, list(viewers.values()))
    await stores.db.execute("TRUNCATE outbox")
    with _worker(stores, CROWD + 1):
        for title in ("Waits for the worker to start", "Timed"):
            cpu_before, began = usage.cpu_seconds(os.getpid()), time.monotonic()
            ref = await submit_post(stores, author, None, NewPost("text", title))
            await _until_drained(stores)
            seconds = time.monotonic() - began
            cpu = usage.cpu_seconds(os.getpid()) - cpu_before
    return sum(ref.id in inbox for inbox in await _inboxes(stores, list(viewers.values()))), seconds, cpu


@contextmanager
def _worker(stores: Stores, threshold: int, *options: str) -> Iterator[None]:
    settings = stores.settings
    environment = sites.ENVIRONMENT | {
        "HUBBUB_DATABASE_URL": str(settings.database_url),
        "HUBBUB_VALKEY_URL": str(settings.valkey_url),
        "HUBBUB_CELEBRITY_THRESHOLD": str(threshold),
    }
    command = sites.hubbub("worker", "--data", settings.data, *options)
    process = subprocess.Popen(command, env=environment, stdout=sys.stderr)
    try:
        yield
    finally:
        processes.end(process, sites.STOP_SECONDS)


async def _add_accounts(stores: Stores, count: int) -> list[int]:
    now = time.time()
    ids = [backdated_id(now - count + n, 0) for n in range(count)]
    await stores.db.execute(
        "INSERT INTO accounts (id, name, created_at) SELECT id, 'u' || id, now() FROM unnest($1::bigint[]) AS id",
        ids,
    )
    return ids


async def _make_active(stores: Stores, viewers: Sequence[Viewer]) -> None:
    """Each reads their inbox, as a request for their feed would."""
    read = stores.part(timelines.TimelineReader).read
    for start in range(0, len(viewers), CHUNK):
        await asyncio.gather(*(read([following.inbox_of(v, 0)], 1) for v in viewers[start : start + CHUNK]))


async def _post_once(stores: Stores, author_ids: Sequence[int]) -> dict[int, int]:
    """Posts that have just passed screening. Returns each one's author."""
    authors = {await stores.ids.next(): author_id for author_id in author_ids}
    async with stores.db.transaction() as conn:
        await bulk.insert_posts(
            conn, [bulk.PostRow(id_, by, by, time_of(id_), "Hello") for id_, by in authors.items()]
        )
        await emit(conn, CHANGED, [(id_, 0) for id_ in authors])
    return authors


async def _until_drained(stores: Stores) -> float:
    began = time.monotonic()
    while await stores.db.fetchval(
        "SELECT true FROM outbox WHERE queue IN ('screening', 'fanout', 'wide_fanout') LIMIT 1"
    ):
        if time.monotonic() - began > PATIENCE_SECONDS:
            sys.exit("The worker did not finish the fan-out.")
        await asyncio.sleep(0.02)
    return time.monotonic() - began


async def _inboxes(stores: Stores, viewers: Sequence[Viewer]) -> list[Sequence[int]]:
    """As Valkey holds them."""
    found = []
    for start in range(0, len(viewers), CHUNK):
        wanted = [
            (following.inbox_of(viewer, 0), timelines.KEPT) for viewer in viewers[start : start + CHUNK]
        ]
        found += [inbox or () for inbox in await timelines.stored(stores, wanted)]
    return found


if __name__ == "__main__":
    app()
