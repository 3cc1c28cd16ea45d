"""Sharing one round trip, or one piece of work, among concurrent requests."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Sequence
from typing import Any, Generic, TypeVar

from hubbub.core.errors import Unavailable

Ask = TypeVar("Ask")
Answer = TypeVar("Answer")
K = TypeVar("K", bound=Hashable)

MAX_BATCH = 256
MAX_WAITING = 4096
# A round trip costs as much as ten of the rows in it. So when callers have been coming in crowds, a batch
# waits a moment for most of a crowd like the last one.
SMALLEST_CROWD = 4
CROWD_SHARE = 0.8
LINGER_SECONDS = 0.003
# How long a trickle of asks gathers while the process is busy with other requests.
TRICKLE_SECONDS = 0.025


class Batcher(Generic[Ask, Answer]):
    """Runs one batch at a time; what arrives meanwhile forms the next. A lone caller waits for nobody.

    A batch starts after each of its asks was made, so an answer is never older than its question.
    `run` answers in order; an exception in place of an answer fails that caller alone.
    `among` is a batcher that all requests pass. Its crowds tell when this one's asks are a trickle among them.
    """

    def __init__(
        self,
        run: Callable[[list[Ask]], Awaitable[Sequence[Answer | Exception]]],
        among: "Batcher[Any, Any] | None" = None,
    ) -> None:
        self._run = run
        self._among = among
        self._loop = asyncio.get_running_loop()
        self._waiting: list[tuple[Ask, asyncio.Future[Answer]]] = []
        self._task: asyncio.Task[None] | None = None
        self._expected = 0
        self._gathered = asyncio.Event()

    def __call__(self, ask: Ask) -> asyncio.Future[Answer]:
        if len(self._waiting) >= MAX_WAITING:
            raise Unavailable("The site is overloaded.")
        future: asyncio.Future[Answer] = self._loop.create_future()
        self._waiting.append((ask, future))
        if self._task is None:
            self._task = self._loop.create_task(self._drain())
        elif len(self._waiting) == self._expected:
            self._gathered.set()
        return future

    async def _drain(self) -> None:
        try:
            while self._waiting:
                seconds = LINGER_SECONDS
                if self._among and self._expected < (half := self._among._expected // 2):
                    seconds, self._expected = TRICKLE_SECONDS, half
                if len(self._waiting) < self._expected:
                    await self._linger(seconds)
                batch, self._waiting = self._waiting[:MAX_BATCH], self._waiting[MAX_BATCH:]
                try:
                    answers = await self._run([ask for ask, _ in batch])
                except Exception as error:
                    if isinstance(error, Unavailable):
                        # Those behind would only wait out the same outage again.
                        batch, self._waiting = batch + self._waiting, []
                    answers = [error] * len(batch)
                crowd = len(batch) + len(self._waiting)
                self._expected = min(int(CROWD_SHARE * crowd), MAX_BATCH) if crowd >= SMALLEST_CROWD else 0
                for (_, future), answer in zip(batch, answers, strict=True):
                    if future.done():
                        continue
                    if isinstance(answer, Exception):
                        future.set_exception(answer)
                    else:
                        future.set_result(answer)
        finally:
            self._task = None

    async def _linger(self, seconds: float) -> None:
        self._gathered.clear()
        timer = self._loop.call_later(seconds, self._gathered.set)
        await self._gathered.wait()
        timer.cancel()


class SingleFlight(Generic[K, Answer]):
    """One piece of work per key at a time. It goes on even if the request that began it goes away."""

    def __init__(self) -> None:
        self._flying: dict[K, asyncio.Task[Answer]] = {}

    def start(self, key: K, work: Callable[[], Coroutine[Any, Any, Answer]]) -> asyncio.Task[Answer]:
        task = self._flying.get(key)
        # Awaiting work that has just ended would not yield, so a caller that asks again would spin for ever.
        if task is None or task.done():
            task = self._flying[key] = asyncio.create_task(work())
            task.add_done_callback(lambda done: self._landed(key, done))
        return task

    def join(self, key: K, work: Callable[[], Coroutine[Any, Any, Answer]]) -> Awaitable[Answer]:
        return asyncio.shield(self.start(key, work))

    def _landed(self, key: K, task: asyncio.Task[Answer]) -> None:
        if self._flying.get(key) is task:
            del self._flying[key]
        if not task.cancelled():
            task.exception()  # Waiters get it; with none, the next caller meets the same failure.


class Throttle:
    """Lets a few costly jobs run at once, and sheds those that would wait too long."""

    def __init__(self, at_once: int, patience: float) -> None:
        self._slots = asyncio.Semaphore(at_once)
        self._patience = patience

    async def __aenter__(self) -> None:
        try:
            async with asyncio.timeout(self._patience):
                await self._slots.acquire()
        except TimeoutError:
            raise Unavailable("The site is overloaded.") from None

    async def __aexit__(self, *_: object) -> None:
        self._slots.release()
