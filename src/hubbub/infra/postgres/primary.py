"""Finds which of several PostgreSQL servers is the primary, and follows it from one to the next.

Every promotion starts a higher timeline. So a primary that was cut off, and has not learnt that it was replaced,
is told from its successor by its lower one.
"""

import asyncio
from typing import Any
from weakref import WeakSet

import asyncpg
import structlog
from asyncpg.connect_utils import SessionAttribute

from hubbub.infra.hosts import one_per_host
from hubbub.infra.logs import hide_passwords
from hubbub.infra.postgres.scripts import Session

LOOK_SECONDS = 2.0
PAUSE_SECONDS = 0.5

CONNECTION_ERRORS = (
    OSError,
    ValueError,
    asyncpg.PostgresError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
)
_TIMELINE = """
    SELECT CASE WHEN pg_is_in_recovery() THEN 0
        ELSE ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::bigint END
"""

log = structlog.get_logger()


class _Host:
    def __init__(self, url: str) -> None:
        self.url = url
        self.trouble = "it has not answered"
        self._session: Session | None = None

    async def timeline(self, seconds: float) -> int:
        """0 unless it answers, and is a primary."""
        try:
            async with asyncio.timeout(seconds):
                if self._session is None:
                    self._session = await asyncpg.connect(self.url, target_session_attrs=SessionAttribute.any)
                timeline: int = await self._session.fetchval(_TIMELINE)
        except CONNECTION_ERRORS as error:
            self.trouble = str(error) or "it did not answer"
            self.close()
            return 0
        self.trouble = "it was replaced" if timeline else "it is a standby"
        return timeline

    def close(self) -> None:
        if self._session:
            self._session.terminate()
        self._session = None


def _no_primary(hosts: list[_Host]) -> ConnectionError:
    troubles = "; ".join(f"host {number}: {host.trouble}" for number, host in enumerate(hosts, 1))
    return ConnectionError(f"no primary was found ({troubles})")


async def connect_once(url: str, seconds: float) -> Session:
    """A connection to the primary, for work that fails, and can be run again, if that changes."""
    hosts = [_Host(each) for each in one_per_host(url)]
    if len(hosts) > 1:
        timelines = await asyncio.gather(*(host.timeline(seconds) for host in hosts))
        for host in hosts:
            host.close()
        if not any(timelines):
            raise _no_primary(hosts)
        url = hosts[timelines.index(max(timelines))].url
    try:
        return await asyncpg.connect(url, timeout=seconds, target_session_attrs=SessionAttribute.primary)
    except asyncpg.TargetServerAttributeNotMatched:
        raise ConnectionError("it is a standby, and the primary is needed") from None


class Primary:
    """Keeps asking every host. When the primary changes, it cuts every connection made to the last one."""

    def __init__(self, urls: list[str]) -> None:
        self.timeline = 0  # Until a primary is found.
        self._hosts = [_Host(url) for url in urls]
        self._current: _Host | None = None
        self._sessions: WeakSet[Session] = WeakSet()
        self.looked = asyncio.Event()
        self._watching = asyncio.create_task(self._watch())

    def close(self) -> None:
        self._watching.cancel()
        for host in self._hosts:
            host.close()

    async def connect(self, *_: object, **options: Any) -> Session:
        await self.looked.wait()
        timeline = self.timeline
        if self._current is None:
            raise _no_primary(self._hosts)
        session: Session = await asyncpg.connect(self._current.url, **options)
        if timeline != self.timeline:
            session.terminate()
            raise ConnectionError("the primary has just changed")
        self._sessions.add(session)
        return session

    async def _watch(self) -> None:
        while True:
            await asyncio.gather(*map(self._look_at, self._hosts))
            self.looked.set()
            await asyncio.sleep(PAUSE_SECONDS)

    async def _look_at(self, host: _Host) -> None:
        timeline = await host.timeline(LOOK_SECONDS)
        if timeline > self.timeline:
            if self.looked.is_set():
                log.warning("postgres has a new primary", url=hide_passwords(host.url), timeline=timeline)
            self._current, self.timeline = host, timeline
            for session in list(self._sessions):
                session.terminate()
