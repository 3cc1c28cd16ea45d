"""Valkey, which holds only what can be rebuilt."""

import hashlib
import time
from collections.abc import Sequence
from typing import Any, TypeAlias

import structlog
from redis import exceptions
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from hubbub.core.errors import Unavailable
from hubbub.infra.batching import SingleFlight
from hubbub.infra.breaker import Breaker
from hubbub.infra.postgres import Database

Argument: TypeAlias = str | bytes | int | float
Command: TypeAlias = tuple[Argument, ...]

POOL_SIZE = 16
CALL_SECONDS = 1.0
GENERATION_SECONDS = 1.0

_OUTAGES = (
    OSError,
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.ReadOnlyError,
    exceptions.OutOfMemoryError,
)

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


class Valkey:
    """Sends commands and returns their raw RESP2 replies. Any outage raises `ValkeyDown`."""

    def __init__(self, url: str, db: Database) -> None:
        self._pool = BlockingConnectionPool.from_url(
            url,
            protocol=2,
            max_connections=POOL_SIZE,
            timeout=CALL_SECONDS,
            socket_timeout=CALL_SECONDS,
            socket_connect_timeout=CALL_SECONDS,
            retry=Retry(NoBackoff(), 0),
        )
        self._client = Redis(connection_pool=self._pool)
        self._client.response_callbacks.clear()
        self._db = db
        self._site_key = ""
        self._breaker = Breaker("valkey", self._client.ping)
        self._generation = ("", 0.0)
        self._asking: SingleFlight[None, str] = SingleFlight()

    async def close(self) -> None:
        self._breaker.stop()
        await self._pool.disconnect()

    async def call(self, command: Command) -> Any:
        return (await self.pipeline([command]))[0]

    async def pipeline(self, commands: Sequence[Command]) -> list[Any]:
        """One round trip for all the commands. They are not atomic together."""
        replies = await self._send(commands)
        unloaded = [i for i, reply in enumerate(replies) if isinstance(reply, exceptions.NoScriptError)]
        if unloaded:
            loads: list[Command] = [("SCRIPT", "LOAD", source) for source in _sources.values()]
            again = await self._send(loads + [commands[i] for i in unloaded])
            for i, reply in zip(unloaded, again[len(loads) :], strict=True):
                replies[i] = reply
        for reply in replies:
            if isinstance(reply, Exception):
                if isinstance(reply, _OUTAGES):
                    raise ValkeyDown from reply
                if str(reply).startswith("WRONGTYPE"):
                    raise WrongType from reply
                raise reply
        return replies

    async def _send(self, commands: Sequence[Command]) -> list[Any]:
        if self._breaker.is_open:
            raise ValkeyDown
        pipeline = self._client.pipeline(transaction=False)
        for command in commands:
            pipeline.execute_command(*command)
        try:
            return await pipeline.execute(raise_on_error=False)
        except _OUTAGES as error:
            if not self._breaker.is_open:
                log.warning("valkey unavailable", error=repr(error))
                self._breaker.open()
                await self._pool.disconnect(inuse_connections=False)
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
        gone. Either changes these ids, so what it still holds is never read again.
        """
        asked_at = time.monotonic()
        info: bytes = await self.call(("INFO", "server", "replication"))
        identity = b"".join(line for line in info.split() if line.startswith((b"run_id:", b"master_replid:")))
        prefix = f"{await self.site_prefix()}:{hashlib.blake2s(identity, digest_size=4).hexdigest()}"
        self._generation = (prefix, asked_at)
        return prefix
