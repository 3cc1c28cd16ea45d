"""What every use of the Kafka client shares: time-outs, outages that all look alike, and the messages' form."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import structlog
from aiokafka.errors import KafkaError
from msgspec import Struct

from hubbub.core.errors import Unavailable

CALL_SECONDS = 5.0
CLOSE_SECONDS = 1.0
RETRY_SECONDS = 1.0
WARNING_SECONDS = 10.0

log = structlog.get_logger()
# It would log every failed try of every connection.
logging.getLogger("aiokafka").setLevel(logging.CRITICAL)

_closing: set[asyncio.Task[None]] = set()


class Message(Struct):
    """Sent as MessagePack."""

    id: int  # Its receipt's.
    topic: str
    events: Sequence[Sequence[int]]


class KafkaDown(Unavailable):
    warned_at = -WARNING_SECONDS


def options(brokers: Sequence[str]) -> dict[str, Any]:
    return {
        "bootstrap_servers": list(brokers),
        "client_id": "hubbub",
        "retry_backoff_ms": 500,
        "request_timeout_ms": 20_000,
    }


@asynccontextmanager
async def calling(seconds: float | None = CALL_SECONDS) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except (KafkaError, OSError) as error:
        if (now := time.monotonic()) > KafkaDown.warned_at + WARNING_SECONDS:
            KafkaDown.warned_at = now
            log.warning("kafka unavailable", error=repr(error))
        raise KafkaDown(f"Kafka is not answering ({error!r}). Check HUBBUB_KAFKA_BROKERS.") from error


@asynccontextmanager
async def opened(client: Any, seconds: float = CALL_SECONDS) -> AsyncIterator[None]:
    """Starts a producer, consumer or admin client, and closes it after the block."""

    async def close() -> None:
        with suppress(KafkaError):
            await (client.stop() if hasattr(client, "stop") else client.close())

    try:
        async with calling(seconds):
            await client.start()
        yield
    finally:
        # A client cannot finish closing while its broker is away, so it is left to do that later.
        _closing.add(task := asyncio.create_task(close()))
        task.add_done_callback(_closing.discard)
        await asyncio.wait([task], timeout=CLOSE_SECONDS)


async def keep_running(work: Callable[[], Awaitable[None]]) -> None:
    """Starts `work` anew whenever it fails, until cancelled."""
    while True:
        try:
            await work()
        except Unavailable:
            pass
        except Exception:
            log.exception("kafka client failed")
        await asyncio.sleep(RETRY_SECONDS)
