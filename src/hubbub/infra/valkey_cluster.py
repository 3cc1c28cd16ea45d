"""The way to a Valkey Cluster. The client library routes each command by its key, and follows redirections."""

import asyncio
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from redis import exceptions
from redis.asyncio.cluster import ClusterNode, RedisCluster
from redis.asyncio.connection import parse_url

DEFAULT_PORT = 6379


class Cluster:
    def __init__(self, seeds: Sequence[str], at_once: int, seconds: float, **options: Any) -> None:
        given: dict[str, Any] = dict(parse_url(seeds[0]))
        for name in ("host", "port", "db", "connection_class"):
            given.pop(name, None)
        addresses = [urlsplit(seed) for seed in seeds]
        self._client = RedisCluster(
            startup_nodes=[ClusterNode(a.hostname or "", a.port or DEFAULT_PORT) for a in addresses],
            dynamic_startup_nodes=False,  # A seed's name may come to stand for another machine.
            ssl=addresses[0].scheme == "rediss",
            **options | given,
        )
        callbacks = self._client.response_callbacks
        for name in [name for name in callbacks if not name.startswith("COMMAND")]:
            del callbacks[name]  # The library itself reads what COMMAND says about keys.
        # The library refuses a call for which it has no connection, rather than wait for one.
        self._turns = asyncio.Semaphore(at_once)
        self._seconds = seconds

    async def send(self, commands: Sequence[tuple[Any, ...]]) -> list[Any]:
        """One round trip to each primary that is concerned, all at once."""
        async with asyncio.timeout(self._seconds):
            await self._turns.acquire()
        try:
            pipeline = self._client.pipeline()
            for command in commands:
                pipeline.execute_command(*command)
            replies = await pipeline.execute(raise_on_error=False)
        finally:
            self._turns.release()
        for reply in replies:
            if isinstance(reply, (exceptions.ConnectionError, exceptions.TimeoutError)):
                raise reply
        return replies

    async def primaries(self) -> Sequence[ClusterNode]:
        """Those that hold slots, in a fixed order. Each must name the same ones.

        Two processes therefore cannot both be sure of different primaries, and so of different generations.
        """
        await self._client.initialize()
        for _ in range(2):
            nodes = sorted(self._client.get_primaries(), key=lambda node: node.name)
            views = await asyncio.gather(*map(_primaries_known_to, nodes))
            if all(view == {node.name for node in nodes} for view in views):
                return nodes
            await self._client.nodes_manager.initialize()
        raise exceptions.ConnectionError("The cluster's primaries are changing.")

    async def probe(self) -> None:
        await self._client.initialize()
        await self._client.nodes_manager.initialize()
        for node in await self.primaries():
            if b"cluster_state:ok" not in await node.execute_command("CLUSTER", "INFO"):
                raise exceptions.ConnectionError("The cluster is down.")

    async def drop_idle_connections(self) -> None:
        for node in self._client.get_nodes():
            await node.disconnect_free_connections()

    async def close(self) -> None:
        await self._client.aclose()


async def _primaries_known_to(node: ClusterNode) -> set[str]:
    stretches = await node.execute_command("CLUSTER", "SLOTS")
    # A node that has met no other does not know its own address.
    return {f"{(host or b'').decode() or node.host}:{port}" for _, _, (host, port, *_), *_ in stretches}
