"""Sends requests at set moments, whether or not earlier ones have been answered, and times each from its moment.

wrk times a request from when it is sent, and a stalled server delays the sending, so the stall is counted once
and not for everyone who would have met it. This takes the arguments and prints the outcome as replay.lua does.
"""

import asyncio
import json
import math
import random
import re
import sys
import time
from collections import deque
from itertools import cycle
from pathlib import Path

import uvloop

HOST = "127.0.0.1"
# Past this many, requests wait their turn here, and the wait is part of their time.
MOST_CONNECTIONS = 256
PATIENCE_SECONDS = 10

_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)


class _Sender:
    def __init__(self, port: int) -> None:
        self.port = port
        self.idle: list[_Connection] = []
        self.waiting: deque[tuple[float, bytes]] = deque()
        self.connections = self.refused = self.bytes = 0
        self.latencies: list[float] = []
        self._opening: set[asyncio.Task] = set()

    def send(self, due: float, request: bytes) -> None:
        self.waiting.append((due, request))
        if self.idle:
            self.idle.pop().take_next()
        elif self.connections < MOST_CONNECTIONS:
            self.connections += 1
            loop = asyncio.get_running_loop()
            task = loop.create_task(loop.create_connection(lambda: _Connection(self), HOST, self.port))
            self._opening.add(task)
            task.add_done_callback(self._opening.discard)


class _Connection(asyncio.Protocol):
    def __init__(self, sender: _Sender) -> None:
        self._sender = sender
        self._head = b""
        self._missing: int | None = None  # Bytes of the body, once the head is whole.

    def connection_made(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self.take_next()

    def connection_lost(self, _: Exception | None) -> None:
        self._sender.connections -= 1
        if self in self._sender.idle:
            self._sender.idle.remove(self)

    def take_next(self) -> None:
        if self._sender.waiting:
            self._due, request = self._sender.waiting.popleft()
            self._transport.write(request)
        else:
            self._sender.idle.append(self)

    def data_received(self, data: bytes) -> None:
        self._sender.bytes += len(data)
        if self._missing is None:
            self._head += data
            if (end := self._head.find(b"\r\n\r\n")) < 0:
                return
            length = _LENGTH.search(self._head, 0, end)
            self._sender.refused += not (length and self._head.startswith(b"HTTP/1.1 2"))
            self._missing = end + 4 + int(length[1] if length else 0) - len(self._head)
        else:
            self._missing -= len(data)
        if self._missing <= 0:
            self._sender.latencies.append(time.monotonic() - self._due)
            self._head, self._missing = b"", None
            self.take_next()


async def _run(port: int, requests: list[bytes], rate: int, seconds: float) -> dict[str, float]:
    sender, total = _Sender(port), round(rate * seconds)
    began, cpu = time.monotonic(), time.process_time()
    for number, request in zip(range(total), cycle(requests)):
        due = began + number / rate
        # Timers count whole milliseconds, and a request must never leave early.
        while (wait := due - time.monotonic()) > 0:
            await asyncio.sleep(max(wait, 0.001))
        sender.send(due, request)
    while len(sender.latencies) < total and time.monotonic() < began + seconds + PATIENCE_SECONDS:
        await asyncio.sleep(0.005)
    times = sorted(sender.latencies) or [0]
    return {
        "sent": total,
        "answered": len(sender.latencies),
        "refused": sender.refused,
        "lost": total - len(sender.latencies),
        "bytes": sender.bytes,
        "seconds": max(time.monotonic() - began, seconds),
        **{f"p{rank}": 1000 * times[math.ceil(len(times) * rank / 100) - 1] for rank in (50, 99)},
        "cpu": time.process_time() - cpu,
    }


def main(file: str, order: str, rate: str, port: str, seconds: str) -> None:
    requests = Path(file).read_bytes().split(b"\0")[:-1]
    if order == "random":
        random.shuffle(requests)
    print(json.dumps(uvloop.run(_run(int(port), requests, int(rate), float(seconds)))))


if __name__ == "__main__":
    main(*sys.argv[1:])
