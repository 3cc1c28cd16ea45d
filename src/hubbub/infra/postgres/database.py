"""A connection pool whose every call has a time-out, and whose outages all look alike."""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import asyncpg
import structlog

from hubbub.core.errors import Unavailable

if TYPE_CHECKING:
    Connection: TypeAlias = asyncpg.pool.PoolConnectionProxy[asyncpg.Record]
else:
    Connection = asyncpg.pool.PoolConnectionProxy
Row: TypeAlias = asyncpg.Record

POOL_SIZE = 8
ACQUIRE_SECONDS = 3.0
IDLE_SECONDS = 30.0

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
}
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


class Database:
    def __init__(self, pool: "asyncpg.Pool[Row]") -> None:
        self._pool = pool

    @classmethod
    async def connect(cls, url: str, *, statement_seconds: float) -> Self:
        pool = await asyncpg.create_pool(
            url,
            min_size=0,
            max_size=POOL_SIZE,
            max_inactive_connection_lifetime=IDLE_SECONDS,
            command_timeout=statement_seconds,
            timeout=ACQUIRE_SECONDS,
            server_settings=_SESSION,
            statement_cache_size=400,
            max_cached_statement_lifetime=0,
            reset=_keep_session,
        )
        return cls(pool)

    def close(self) -> None:
        self._pool.terminate()

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        """A connection whose session state the caller must leave as it found it."""
        connection = None
        try:
            async with self._pool.acquire(timeout=ACQUIRE_SECONDS) as connection:
                yield connection
        except Exception as error:
            unreachable = connection is None and isinstance(error, OSError)
            if isinstance(error, Unavailable) or not (unreachable or is_outage(error)):
                raise
            log.warning("postgres unavailable", error=repr(error))
            raise Unavailable("The database is not answering.") from error

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        async with self.connection() as connection, connection.transaction():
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
