"""A web process with too many requests under way refuses more."""

import asyncio
import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import asyncpg

from bench.client import HOST, Request
from hubbub.web.shedding import MOST_UNDER_WAY
from tests.faults.wire import Wire
from tests.support.database import run

EXTRA = 20


def test_requests_past_the_limit_are_refused_while_the_others_are_served(new_site):
    site = new_site(worker=False)
    request = Request("/v1/me", site.member().token)

    async def rush():
        blocker = await asyncpg.connect(site.settings.database_url)
        await blocker.execute("BEGIN; LOCK sessions")
        with Wire(urlsplit(site.url).port) as wire:
            sent = [asyncio.create_task(wire.send(request)) for _ in range(MOST_UNDER_WAY + EXTRA)]
            arrivals = asyncio.as_completed(sent)
            refused = [await next(arrivals) for _ in range(EXTRA)]
            alive = await wire.send(Request("/healthz"))
            await blocker.close()
            return refused, alive, [await answer for answer in arrivals]

    refused, alive, served = run(rush())
    assert {(a.status, b"retry-after" in a.head, b"overloaded" in a.body) for a in refused} == {
        (503, True, True)
    }
    assert {answer.status for answer in [alive, *served]} == {200}


def test_clients_that_are_slow_to_send_keep_nobody_out(new_site):
    site = new_site(worker=False)
    port = urlsplit(site.url).port
    unfinished = Request("/v1/sessions", None, "POST", {"username": "slow"}).on_the_wire(port)[:-2]
    visitor = site.visitor()
    with ExitStack() as stack:
        for number in range(MOST_UNDER_WAY + EXTRA):
            stack.enter_context(socket.create_connection((HOST, port))).sendall(unfinished)
            if number % 100 == 0:
                visitor.read("/readyz")
        visitor.read("/readyz")
        visitor.read("/v1/feed/all")
