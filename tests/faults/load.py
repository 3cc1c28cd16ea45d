"""Traffic at a set rate, and a watch on how long a removed post stays in sight under it."""

import asyncio
import itertools
import time
from array import array
from collections import Counter

from bench.client import Request
from tests.support.waiting import eventually_async

TICK_SECONDS = 0.005
# As many users as may wait at once. Each takes a file descriptor here, and one in the site.
MOST_WAITING = 18_000
UNSENT = -1
WATCH_SECONDS = 8
PATIENCE_SECONDS = 120


class Tally:
    def __init__(self):
        self.statuses = Counter()
        self.seconds = array("f")
        self.served = set()  # (method, path)

    async def send(self, wire, request):
        began = time.monotonic()
        status = (await wire.send(request)).status
        self.statuses[200 if status == 201 else status] += 1
        if status in (200, 201):
            self.served.add((request.method, request.path))
        self.seconds.append(time.monotonic() - began)

    @property
    def success(self):
        return self.statuses[200] / self.statuses.total()

    def percentile(self, share):
        return sorted(self.seconds)[int(share * (len(self.seconds) - 1))]

    def __str__(self):
        names = {0: "unanswered", UNSENT: "unsent"}
        counts = ", ".join(f"{names.get(status, status)}: {n:,}" for status, n in self.statuses.most_common())
        return f"{counts}; p99 {self.percentile(0.99):.3f} s, slowest {self.percentile(1):.2f} s"


async def open_loop(wire, requests, rate, seconds):
    """Each request leaves at its own moment, however slowly the earlier ones are answered."""
    tally, waiting, began, sent = Tally(), set(), time.monotonic(), 0
    while sent < int(rate * seconds):
        due = int(rate * min(time.monotonic() - began, seconds))
        for request in itertools.islice(requests, due - sent):
            if len(waiting) >= MOST_WAITING:
                tally.statuses[UNSENT] += 1
                continue
            task = asyncio.create_task(tally.send(wire, request))
            waiting.add(task)
            task.add_done_callback(waiting.discard)
        sent = due
        await asyncio.sleep(TICK_SECONDS)
    await asyncio.gather(*waiting)
    return tally


async def closed_loop(wire, requests, clients, seconds):
    tally, deadline = Tally(), time.monotonic() + seconds

    async def client():
        while time.monotonic() < deadline:
            await tally.send(wire, next(requests))

    await asyncio.gather(*(client() for _ in range(clients)))
    return tally


async def until_done(wire, request):
    async def done():
        answer = await wire.send(request)
        return answer if 200 <= answer.status < 300 else None

    return await eventually_async(done, PATIENCE_SECONDS)


async def seconds_until_gone(rig, wire, title):
    """Removes a post that every surface shows. How long after that did the last request that saw it begin?"""
    name, moderator = rig.communities[0], rig.moderator
    new = Request(f"/v1/communities/{name}/posts", moderator.token, "POST", {"kind": "text", "title": title})
    post = (await until_done(wire, new)).json()["id"]
    paths = [
        *(f"/v1/posts/{post}", f"/v1/communities/{name}/posts?sort=new&limit=100"),
        *("/v1/feed/all?sort=new&limit=100", f"/v1/users/{moderator.name}/posts?sort=new"),
        *(f"/r/{name}/comments/{post}/", f"/r/{name}/new", f"/u/{moderator.name}/"),
    ]
    token = rig.logins[0][1]
    surfaces = [Request(path, who) for path in paths for who in (None, token)]
    surfaces.append(Request("/v1/feed/following", token))

    async def shows(request):
        return title.encode() in (await wire.send(request)).body

    await asyncio.gather(*(eventually_async(lambda r=r: shows(r), PATIENCE_SECONDS) for r in surfaces))
    await until_done(
        wire, Request(f"/v1/mod/things/{post}/remove", moderator.token, "POST", {"reason": "Spam"})
    )
    removed_at = time.monotonic()

    async def last_seen(request):
        last, is_gone = 0.0, False
        while (since := time.monotonic() - removed_at) < WATCH_SECONDS or not is_gone:
            assert since < PATIENCE_SECONDS, f"{request.path} still shows it, or does not answer"
            answer = await wire.send(request)
            if title.encode() in answer.body:
                last, is_gone = since, False
            elif answer.status in (200, 404):  # A refusal proves nothing.
                is_gone = True
            await asyncio.sleep(0.1)
        return last

    return max(await asyncio.gather(*map(last_seen, surfaces)))
