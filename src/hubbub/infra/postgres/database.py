"""A connection pool whose every call has a time-out, and whose outages all look alike."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import asyncpg
import structlog
from asyncpg.connect_utils import SessionAttribute

from hubbub.core.errors import Unavailable
from hubbub.infra.breaker import Breaker
from hubbub.infra.hosts import one_per_host
from hubbub.infra.postgres import citus
from hubbub.infra.postgres.primary import Primary
from hubbub.infra.postgres.standby import Standby, Unconfirmed

if TYPE_CHECKING:
    Connection: TypeAlias = asyncpg.pool.PoolConnectionProxy[asyncpg.Record]
else:
    Connection = asyncpg.pool.PoolConnectionProxy
Row: TypeAlias = asyncpg.Record

POOL_SIZE = 8
ACQUIRE_SECONDS = 3.0
IDLE_SECONDS = 30.0
# A new connection prepares every statement and maps every page anew. By default a busy one would last a minute.
STATEMENTS_A_CONNECTION = 10_000_000
PING_SECONDS = 2.0
WARNING_SECONDS = 1.0

_NOT_ANSWERING = "The database is not answering."
_SESSION = {
    "application_name": "hubbub",
    # Every statement is written for an index. Planning once, and never on the word of statistics taken
    # while a table was empty, is both faster and steadier.
    "plan_cache_mode": "force_generic_plan",
    "enable_seqscan": "off",
    "random_page_cost": "1.1",
    "jit": "off",
    # A frozen process must not hold its locks for good.
    "idle_in_transaction_session_timeout": "60s",
    # A statement whose caller gave up and hung up must not run on.
    "client_connection_check_interval": "1s",
}
# It holds even if the replica is promoted while the connection is open.
_READ_ONLY = {"default_transaction_read_only": "on"}
_OUTAGES = (
    # Not every OSError: a file that a transaction's body cannot find will not come back by waiting.
    ConnectionError,
    TimeoutError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.PostgresSystemError,
    asyncpg.TransactionRollbackError,
    asyncpg.ReadOnlySQLTransactionError,
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.InternalClientError,
)

log = structlog.get_logger()


def is_outage(error: BaseException) -> bool:
    """Whether trying the same thing later can succeed."""
    if isinstance(error, asyncpg.InterfaceError):
        # The class also covers misuse; a lost connection shows only in the message.
        return "closed" in str(error) or "released back" in str(error)
    return isinstance(error, (Unavailable, *_OUTAGES))


def columns(rows: Iterable[Sequence[Any]]) -> list[tuple[Any, ...]]:
    """Rows as one array a column, for `unnest`."""
    return list(zip(*rows, strict=True))


@asynccontextmanager
async def atomic(connection: Connection) -> AsyncIterator[None]:
    """A transaction, or a savepoint inside one, that does not wait to roll back on a server that is silent."""
    transaction = connection.transaction()
    await transaction.start()
    try:
        yield
    except TimeoutError:
        _hang_up(connection)
        raise
    except BaseException:
        await transaction.rollback()
        raise
    await transaction.commit()


def _hang_up(connection: Connection) -> None:
    """The server rolls back when it notices, and the pool gets its place back at once."""
    with suppress(asyncpg.InterfaceError):  # It is gone already.
        connection.terminate()


class Database:
    def __init__(self, pool: "asyncpg.Pool[Row]", name: str, primary: Primary | None) -> None:
        self._pool, self._name = pool, name
        self._breaker = Breaker(name, self._ping)
        # Only where the address lists several hosts.
        self._primary = primary
        self._standby = Standby(primary) if primary else None
        self._answered_at = self._warned_at = 0.0

    @classmethod
    async def connect(cls, url: str, *, statement_seconds: float, replica: bool = False) -> Self:
        hosts = one_per_host(url)
        primary = Primary(hosts) if len(hosts) > 1 and not replica else None
        pool = await asyncpg.create_pool(
            url,
            connect=primary.connect if primary else None,
            target_session_attrs=SessionAttribute.standby if replica else SessionAttribute.primary,
            min_size=0,
            max_size=POOL_SIZE,
            max_inactive_connection_lifetime=IDLE_SECONDS,
            max_queries=STATEMENTS_A_CONNECTION,
            command_timeout=statement_seconds,
            timeout=ACQUIRE_SECONDS,
            server_settings=_SESSION | _READ_ONLY if replica else _SESSION,
            statement_cache_size=400,
            max_cached_statement_lifetime=0,
            init=citus.adapt_session,
            reset=_keep_session,
        )
        return cls(pool, "the postgres replica" if replica else "postgres", primary)

    def close(self) -> None:
        self._breaker.stop()
        self._pool.terminate()
        if self._primary and self._standby:
            self._primary.close()
            self._standby.close()

    async def reconnect(self) -> None:
        """No connection that is open now is handed out again."""
        await self._pool.expire_connections()

    @property
    def timeline(self) -> int:
        """A number that rises at each failover. It is known once a statement has run."""
        return self._primary.timeline if self._primary else 0

    def before_writing(self) -> int:
        """Refuses writes that would only wait, and keep reads from the pool. Returns what `confirm` takes."""
        if self._standby and self._standby.breaker.is_open:
            raise Unconfirmed
        return self.timeline

    async def confirm(self, timeline: int) -> None:
        """Raises Unavailable unless all that was written or seen since `before_writing` would outlive a failover."""
        if self._standby:
            await self._standby.confirm()
            if timeline != self.timeline:
                raise Unavailable(_NOT_ANSWERING)

    @asynccontextmanager
    async def confirmed(self) -> AsyncIterator[None]:
        """`before_writing` and `confirm`, around whole transactions."""
        if self._primary:
            await self._primary.looked.wait()
        timeline = self.before_writing()
        yield
        await self.confirm(timeline)

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        """A connection whose session state the caller must leave as it found it."""
        if self._breaker.is_open:
            raise Unavailable(_NOT_ANSWERING)
        connection, began = None, time.monotonic()
        try:
            async with asyncio.timeout(ACQUIRE_SECONDS):  # The pool's own time-out would start a task.
                connection = await self._pool.acquire()
            try:
                yield connection
            except TimeoutError:
                _hang_up(connection)
                raise
            finally:
                await self._pool.release(connection, timeout=ACQUIRE_SECONDS)
            self._answered_at = time.monotonic()
        except Exception as error:
            unreachable = connection is None and isinstance(error, OSError)
            if isinstance(error, Unavailable) or not (unreachable or is_outage(error)):
                raise
            if isinstance(error, TimeoutError) and self._answered_at < began:
                self._breaker.suspect()
            if isinstance(error, TimeoutError) and self._standby:
                self._standby.breaker.suspect()
            if (now := time.monotonic()) > self._warned_at + WARNING_SECONDS:
                self._warned_at = now
                log.warning(f"{self._name} unavailable", error=repr(error))
            full = isinstance(error, asyncpg.DiskFullError)
            raise Unavailable("The database's disk is full." if full else _NOT_ANSWERING) from error

    async def _ping(self) -> None:
        async with self._pool.acquire(timeout=PING_SECONDS) as connection:
            try:
                await connection.execute("SELECT", timeout=PING_SECONDS)
            except TimeoutError:
                _hang_up(connection)
                raise

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        async with self.connection() as connection, atomic(connection):
            yield connection

    async def fetch(self, query: str, *args: object) -> list[Row]:
        async with self.connection() as connection:
            return await connection.fetch(query, *args)

    async def fetchrow(self, query: str, *args: object) -> Row | None:
        async with self.connection() as connection:
            return await connection.fetchrow(query, *args)

    async def fetchval(self, query: str, *args: object) -> Any:
        async with self.connection() as connection:
            return await connection.fetchval(query, *args)

    async def execute(self, query: str, *args: object) -> str:
        async with self.connection() as connection:
            return await connection.execute(query, *args)


# What a store function runs on: the pool, or its caller's transaction.
Sql: TypeAlias = Database | Connection


async def _keep_session(_: object) -> None:
    """Stands in for asyncpg's reset, which would cost a round trip after every use."""
