"""An HTTP client for loopback that is cheap enough to overload a site from the same machine."""

import asyncio
import json
import re
import time
from typing import NamedTuple

from bench.client import HOST

ANSWER_SECONDS = 30
# The site closes idle connections, and a request must not race with that.
IDLE_SECONDS = 5

_LENGTH = re.compile(rb"\r\ncontent-length: (\d+)", re.IGNORECASE)


class Answer(NamedTuple):
    status: int  # 0 if there was none.
    head: bytes = b""
    body: bytes = b""

    def json(self):
        return json.loads(self.body)


class _Connection(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.answer = transport, None

    def ask(self, request):
        self._received, self._head = bytearray(), None
        self.answer = asyncio.get_running_loop().create_future()
        self.transport.write(request)
        return self.answer

    def data_received(self, data):
        self._received += data
        if self._head is None:
            if (end := self._received.find(b"\r\n\r\n")) < 0:
                return
            self._head = bytes(self._received[:end])
            del self._received[: end + 4]
            self._length = int(found[1]) if (found := _LENGTH.search(self._head)) else 0
        if len(self._received) >= self._length and not self.answer.done():
            self.answer.set_result(Answer(int(self._head[9:12]), self._head, bytes(self._received)))

    def connection_lost(self, _error):
        if self.answer and not self.answer.done():
            self.answer.set_result(Answer(0))


class Wire:
    """Sends each request once, on an idle connection or else a new one."""

    def __init__(self, port):
        self.port = port
        self._idle = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for connection, _ in self._idle:
            connection.transport.abort()

    async def send(self, request, key=None):
        data = request.on_the_wire(self.port)
        if key:
            data = data.replace(b"\r\n", f"\r\nIdempotency-Key: {key}\r\n".encode(), 1)
        try:
            connection = await self._connection()
        except OSError:
            return Answer(0)
        patience = asyncio.get_running_loop().call_later(ANSWER_SECONDS, connection.transport.abort)
        answer = await connection.ask(data)
        patience.cancel()
        if b"connection: close" in answer.head:
            connection.transport.abort()
        else:
            self._idle.append((connection, time.monotonic()))
        return answer

    async def _connection(self):
        while self._idle:
            connection, since = self._idle.pop()
            if not connection.transport.is_closing() and time.monotonic() < since + IDLE_SECONDS:
                return connection
            connection.transport.abort()
        async with asyncio.timeout(ANSWER_SECONDS):
            return (await asyncio.get_running_loop().create_connection(_Connection, HOST, self.port))[1]
