"""Valkey, which holds only what can be rebuilt."""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar

import structlog
from redis import exceptions
from redis.asyncio import BlockingConnectionPool
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from hubbub.core.errors import Unavailable
from hubbub.infra.batching import SingleFlight
from hubbub.infra.breaker import Breaker
from hubbub.infra.hosts import one_per_host
from hubbub.infra.postgres import Database

Argument: TypeAlias = str | bytes | int | float
Command: TypeAlias = tuple[Argument, ...]
T = TypeVar("T")

POOL_SIZE = 16
CALL_SECONDS = 1.0
GENERATION_SECONDS = 1.0

_OUTAGES = (
    OSError,
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.ReadOnlyError,
    exceptions.OutOfMemoryError,
    exceptions.ClusterError,
    exceptions.RedisClusterException,
    exceptions.TryAgainError,
    exceptions.AskError,
)
# What a script is told while the keys of its slot are partly on one node of a cluster and partly on another.
_SLOT_IS_MOVING = ("during rehashing of slot", "non local key")

log = structlog.get_logger()


class ValkeyDown(Unavailable):
    def __init__(self) -> None:
        super().__init__("The cache is not answering.")


class WrongType(Exception):
    """A key holds another kind of value than the command works on."""


_sources: dict[Argument, str] = {}


class Script:
    """A Lua script. Calling it gives the command that runs it."""

    def __init__(self, source: str) -> None:
        self._digest = hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()
        _sources[self._digest] = source

    def __call__(self, keys: Sequence[str], *args: Argument) -> Command:
        return ("EVALSHA", self._digest, len(keys), *keys, *args)


class _Node(Protocol):
    def execute_command(self, *args: Any) -> Awaitable[Any]: ...


class _Servers(Protocol):
    async def send(self, commands: Sequence[Command]) -> list[Any]: ...
    async def primaries(self) -> Sequence[_Node]: ...
    async def probe(self) -> None: ...
    async def drop_idle_connections(self) -> None: ...
    async def close(self) -> None: ...


class _OneServer:
    def __init__(self, url: str, **options: Any) -> None:
        self._pool = BlockingConnectionPool.from_url(
            url, max_connections=POOL_SIZE, timeout=None, socket_timeout=None, **options
        )

    async def send(self, commands: Sequence[Command]) -> list[Any]:
        """The library's pipeline sets a timer for each reply, which costs more than the rest of a small command.

        Here one timer serves them all, and is put back as long as replies keep coming. A connection hangs up
        when its read is cut short, so its next user gets none of these replies.
        """
        now, replies, connection = asyncio.get_running_loop().time, [], None
        try:
            async with asyncio.timeout(CALL_SECONDS) as timer:
                set_at = now()
                connection = await self._pool.get_connection()  # type: ignore[no-untyped-call]
                await connection.send_packed_command(connection.pack_commands(commands))
                for _ in commands:
                    if now() > set_at + CALL_SECONDS / 10:
                        timer.reschedule((set_at := now()) + CALL_SECONDS)
                    try:
                        replies.append(await connection.read_response())
                    except exceptions.ResponseError as refusal:
                        replies.append(refusal)
        finally:
            if connection:
                await self._pool.release(connection)
        return replies

    async def execute_command(self, *command: Argument) -> Any:
        (reply,) = await self.send([command])
        if isinstance(reply, Exception):
            raise reply
        return reply

    async def primaries(self) -> Sequence[_Node]:
        return [self]

    async def probe(self) -> None:
        await self.execute_command("PING")

    async def drop_idle_connections(self) -> None:
        await self._pool.disconnect(inuse_connections=False)

    async def close(self) -> None:
        await self._pool.disconnect()


def _servers_at(url: str) -> _Servers:
    options: dict[str, Any] = {
        "protocol": 2,
        "socket_connect_timeout": CALL_SECONDS,
        "retry": Retry(NoBackoff(), 0),
    }
    if len(seeds := one_per_host(url)) == 1:
        return _OneServer(url, **options)
    from hubbub.infra.valkey_cluster import Cluster

    return Cluster(seeds, POOL_SIZE, CALL_SECONDS, socket_timeout=CALL_SECONDS, **options)


class Valkey:
    """Sends commands and returns their raw RESP2 replies. Any outage raises `ValkeyDown`.

    It may be a cluster, so all the keys of one command or script must share a {hash tag}.
    """

    def __init__(self, url: str, db: Database) -> None:
        self._servers = _servers_at(url)
        self._db = db
        self._site_key = ""
        self._breaker = Breaker("valkey", self._servers.probe)
        self._generation = ("", 0.0)
        self._asking: SingleFlight[None, str] = SingleFlight()

    async def close(self) -> None:
        self._breaker.stop()
        await self._servers.close()

    async def call(self, command: Command) -> Any:
        return (await self.pipeline([command]))[0]

    async def pipeline(self, commands: Sequence[Command]) -> list[Any]:
        """One round trip for all the commands. They are not atomic together, nor in order across keys."""
        replies = await self._guarded(self._servers.send, commands)
        unloaded = [i for i, reply in enumerate(replies) if isinstance(reply, exceptions.NoScriptError)]
        if unloaded:
            # EVAL goes to the node that lacks the script, which then keeps it.
            in_full = [("EVAL", _sources[commands[i][1]], *commands[i][2:]) for i in unloaded]
            for i, reply in zip(unloaded, await self._guarded(self._servers.send, in_full), strict=True):
                replies[i] = reply
        for reply in replies:
            if isinstance(reply, Exception):
                if isinstance(reply, _OUTAGES) or any(words in str(reply) for words in _SLOT_IS_MOVING):
                    raise ValkeyDown from reply
                if str(reply).startswith("WRONGTYPE"):
                    raise WrongType from reply
                raise reply
        return replies

    async def scan(
        self, pattern: str, after: Sequence[int], count: int
    ) -> tuple[list[bytes], Sequence[int] | None]:
        """Some of the keys that match, and where to go on: empty at the start, None at the end."""
        number, cursor = after or (0, 0)
        primaries = await self._guarded(self._servers.primaries)
        if number >= len(primaries):
            return [], None
        command = ("SCAN", cursor, "MATCH", pattern, "COUNT", count)
        reached, keys = await self._guarded(primaries[number].execute_command, *command)
        if int(reached):
            return keys, (number, int(reached))
        return keys, (number + 1, 0) if number + 1 < len(primaries) else None

    async def _guarded(self, ask: Callable[..., Awaitable[T]], *args: object) -> T:
        if self._breaker.is_open:
            raise ValkeyDown
        try:
            return await ask(*args)
        except _OUTAGES as error:
            if not self._breaker.is_open:
                log.warning("valkey unavailable", error=repr(error))
                self._breaker.open()
                await self._servers.drop_idle_connections()
            raise ValkeyDown from error

    async def site_prefix(self) -> str:
        """The start of every key, so that sites which share a server never meet."""
        if not self._site_key:
            self._site_key = await self._db.fetchval("SELECT cache_key FROM site")
        return self._site_key

    async def generation(self) -> str:
        """The start of the keys of derived state, as of about a second ago. For readers."""
        prefix, asked_at = self._generation
        if time.monotonic() - asked_at < GENERATION_SECONDS:
            return prefix
        return await self._asking.join(None, self.current_generation)

    async def current_generation(self) -> str:
        """The same, as of now. For event handlers, whose change must reach the keys that are in use.

        A server that restarted from a snapshot, or a replica that took over, lacks writes whose events are
        gone. Either changes these ids, so what it still holds is never read again. A new PostgreSQL primary
        counts too: it may lack unconfirmed rows that Valkey has seen, and may use their transactions' numbers again.
        """
        asked_at = time.monotonic()
        infos = await self._guarded(self._describe_primaries)
        identity = b"".join(
            line for line in infos.split() if line.startswith((b"run_id:", b"master_replid:"))
        )
        site = await self.site_prefix()
        identity += b"%d" % self._db.timeline
        prefix = f"{site}:{hashlib.blake2s(identity, digest_size=4).hexdigest()}"
        self._generation = (prefix, asked_at)
        return prefix

    async def _describe_primaries(self) -> bytes:
        first, *others = await self._servers.primaries()
        command = ("INFO", "server", "replication")
        if others:
            return b"".join(await asyncio.gather(*(n.execute_command(*command) for n in (first, *others))))
        info: bytes = await first.execute_command(*command)
        if isinstance(self._servers, _OneServer) and b"_mode:cluster" in info:
            raise exceptions.ConnectionError(
                "HUBBUB_VALKEY_URL names one node of a cluster. List two or more."
            )
        return info
