"""The rate and memory of `hubbub import`, on generated archives of two sizes."""

import asyncio
import gzip
import json
import subprocess
import time
from pathlib import Path
from random import Random
from typing import NamedTuple

import asyncpg

from bench import sites, usage
from bench.results import Figure
from hubbub.core.errors import Problem
from hubbub.core.ids import to_base36
from hubbub.features.demo.large import COMMENT_CHARACTERS, POST_CHARACTERS, TITLE_WORDS, TOP_LEVEL_SHARE
from hubbub.features.demo.prose import Prose
from hubbub.runtime.servers import running_servers

RECORDS_A_SECOND = 5000
SECONDS_AT_TARGET = 20
GROWTH = 4  # The larger archive, against the smaller.
FLAT = 1.2  # The most that memory may grow with it.
COMMENTS_A_POST = 19
OPEN_THREADS = 50
FIRST_TIME = 1_600_000_000
# Plain text is the cheapest to render, and not all that people write is plain.
MARKUP = ("{}",) * 7 + ("&gt; {}\n\nQuite so.", "{} **Really.**", "{} [Source](https://example.org/a)")


class _Run(NamedTuple):
    seconds: float
    peak_mib: float
    stored: int


def measure(scratch: Path, longest: int) -> list[Figure]:
    most = RECORDS_A_SECOND * min(SECONDS_AT_TARGET, longest)
    sizes = (most // GROWTH, most)
    runs = [_import(scratch / f"import-{size}", size) for size in sizes]
    faults = [
        f"{r.stored:,} of {size:,} stored" for r, size in zip(runs, sizes, strict=True) if r.stored != size
    ]
    small, large = runs
    rate = most / large.seconds
    return [
        Figure(
            "import",
            "Import",
            rate,
            f"{rate:,.0f} records a second",
            f"{RECORDS_A_SECOND:,}",
            rate >= RECORDS_A_SECOND,
            faults,
        ),
        Figure(
            "import-memory",
            f"Import's peak memory, for {sizes[0]:,} and {most:,} records",
            large.peak_mib / small.peak_mib,
            f"{small.peak_mib:.0f} and {large.peak_mib:.0f} MiB",
            "flat",
            large.peak_mib <= small.peak_mib * FLAT,
            faults,
        ),
    ]


def _import(folder: Path, records: int) -> _Run:
    folder.mkdir()
    files = write_archive(folder, records)
    # Started here, the servers are no part of the command's time or memory.
    with running_servers(sites.settings_for(folder / "data")) as servers, (folder / "log").open("wb") as log:
        asyncio.run(servers.migrate())
        began, peak = time.monotonic(), 0.0
        command = sites.hubbub("import", *files, "--data", folder / "data")
        process = subprocess.Popen(command, env=sites.ENVIRONMENT, stdout=log, stderr=log)
        while process.poll() is None:
            peak = max(peak, usage.memory_mib(process.pid).total())
            time.sleep(0.2)
        seconds = time.monotonic() - began
        if process.returncode:
            raise Problem(f"The import failed:\n{(folder / 'log').read_text()[-2000:]}")
        return _Run(seconds, peak, asyncio.run(_count_stored(servers.settings.database_url)))


async def _count_stored(url: str | None) -> int:
    conn = await asyncpg.connect(url)
    try:
        return await conn.fetchval("SELECT (SELECT count(*) FROM posts) + (SELECT count(*) FROM comments)")
    finally:
        await conn.close()


def write_archive(folder: Path, records: int) -> tuple[Path, Path]:
    """In time order, with many threads going on at once, as in a real dump."""
    rng = Random(records)
    prose = Prose(rng, words=10_000, sentences=20_000)
    files = folder / "r_archive_posts.jsonl.gz", folder / "r_archive_comments.jsonl.gz"
    threads: list[list[str]] = []
    with (
        gzip.open(files[0], "wt", compresslevel=1) as posts,
        gzip.open(files[1], "wt", compresslevel=1) as comments,
    ):
        for number in range(records):
            id_ = to_base36(36**5 + number)
            record = {
                "id": id_,
                "subreddit": "archive",
                "subreddit_type": "public",
                "author": f"author_{int(records / 10 * rng.random() ** 3)}",
                "created_utc": FIRST_TIME + number * 10,
                "score": int(rng.paretovariate(1.2)),
            }
            if number % (COMMENTS_A_POST + 1) == 0:
                threads = [*threads[-OPEN_THREADS:], [f"t3_{id_}"]]
                record |= {"title": prose.line(*TITLE_WORDS), "selftext": prose.body(POST_CHARACTERS)[0]}
                print(json.dumps(record | {"is_self": True}), file=posts)
            else:
                thread = rng.choice(threads)
                parent = thread[0] if rng.random() < TOP_LEVEL_SHARE else rng.choice(thread)
                body = rng.choice(MARKUP).format(prose.body(COMMENT_CHARACTERS)[0])
                print(
                    json.dumps(record | {"link_id": thread[0], "parent_id": parent, "body": body}),
                    file=comments,
                )
                thread.append(f"t1_{id_}")
    return files
