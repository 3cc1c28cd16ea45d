"""Adds a process's counts to the site's, every few seconds.

Each write is one statement with its rows in order, so that processes neither deadlock nor wait for a frozen one.
"""

import asyncio
import os
import socket
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from typing import Literal

from hubbub.core.errors import Unavailable
from hubbub.infra.metrics.readings import OLDEST_DUE, QUEUES
from hubbub.infra.metrics.tally import Tally, no_requests
from hubbub.infra.postgres import columns
from hubbub.infra.stores import Stores

Role = Literal["web", "worker"]

REPORT_SECONDS = 5.0
LAST_REPORT_SECONDS = 1.0
FORGET_SECONDS = 600.0
KEPT_MINUTES = 7 * 24 * 60
_SUMS = ("requests", "errors", "seconds", "pages_asked", "pages_built")


class Reporter:
    """What PostgreSQL does not take is kept for the next report, under the minute in which it happened."""

    def __init__(self, stores: Stores, role: Role) -> None:
        self._db = stores.db
        self._tally = stores.part(Tally)
        self._process = (f"{socket.gethostname()}:{os.getpid()}", role)
        self._requests = no_requests()
        self._counters: Counter[str] = Counter()
        self._minutes: defaultdict[int, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
        self._turn = asyncio.Lock()

    async def report(self) -> None:
        async with self._turn:
            self._collect()
            await self._add_minutes()
            await self._add_requests()
            await self._add_counters()
            await self._db.execute(
                """
                INSERT INTO processes (name, role, seen_at) VALUES ($1, $2, now())
                ON CONFLICT (name) DO UPDATE SET role = $2, seen_at = now()
                """,
                *self._process,
            )

    async def forget_old(self) -> None:
        await self._db.execute("DELETE FROM traffic WHERE minute < $1", _this_minute() - KEPT_MINUTES)
        await self._db.execute("DELETE FROM processes WHERE seen_at < now() - interval '1 hour'")

    async def leave(self) -> None:
        await self.report()
        await self._db.execute("DELETE FROM processes WHERE name = $1", self._process[0])

    def _collect(self) -> None:
        requests, asked, built = self._tally.take()
        minute = self._minutes[_this_minute()]
        self._minutes.pop(_this_minute() - KEPT_MINUTES, None)
        pages = {"pages_asked": asked, "pages_built": built}
        self._counters += Counter(pages)
        for name, count in pages.items():
            minute[name] += count
        for kind, (number, seconds) in requests.items():
            self._requests[kind][0] += number
            self._requests[kind][1] += seconds
            minute["requests"] += number
            minute["seconds"] += seconds
            if kind[2] >= HTTPStatus.INTERNAL_SERVER_ERROR:
                minute["errors"] += number

    async def _add_minutes(self) -> None:
        """Every process samples the lag, because it matters most when the worker is not there to say."""
        rows = [(minute, *(sums[name] for name in _SUMS)) for minute, sums in sorted(self._minutes.items())]
        await self._db.execute(
            f"""
            INSERT INTO traffic AS t (minute, {", ".join(_SUMS)}, lag)
            SELECT u.*, CASE WHEN minute = $7 THEN (SELECT coalesce(max({OLDEST_DUE}), 0) FROM {QUEUES}) ELSE 0 END
            FROM unnest($1::int[], $2::float8[], $3::float8[], $4::float8[], $5::float8[], $6::float8[])
                AS u (minute)
            ON CONFLICT (minute) DO UPDATE SET lag = greatest(t.lag, excluded.lag),
                {", ".join(f"{name} = t.{name} + excluded.{name}" for name in _SUMS)}
            """,
            *columns(rows),
            rows[-1][0],
        )
        self._minutes.clear()

    async def _add_requests(self) -> None:
        if self._requests:
            await self._db.execute(
                """
                INSERT INTO request_totals AS t (method, route, status, bucket, requests, seconds)
                SELECT * FROM unnest($1::text[], $2::text[], $3::int[], $4::int[], $5::bigint[], $6::float8[])
                ON CONFLICT (method, route, status, bucket) DO UPDATE
                SET requests = t.requests + excluded.requests, seconds = t.seconds + excluded.seconds
                """,
                *columns((*kind, *cell) for kind, cell in sorted(self._requests.items())),
            )
            self._requests.clear()

    async def _add_counters(self) -> None:
        if self._counters:
            await self._db.execute(
                """
                INSERT INTO counters AS c (name, total) SELECT * FROM unnest($1::text[], $2::bigint[])
                ON CONFLICT (name) DO UPDATE SET total = c.total + excluded.total
                """,
                *columns(sorted(self._counters.items())),
            )
            self._counters.clear()


def _this_minute() -> int:
    return int(time.time() // 60)


@asynccontextmanager
async def reporting(stores: Stores, role: Role) -> AsyncIterator[None]:
    """Reports while the block runs, and once more at its end."""
    reporter = Reporter(stores, role)
    stores.every(REPORT_SECONDS, reporter.report)
    stores.every(FORGET_SECONDS, reporter.forget_old)
    try:
        yield
    finally:
        with suppress(Unavailable, TimeoutError):
            await asyncio.wait_for(reporter.leave(), LAST_REPORT_SECONDS)
