"""The long drills. Each prints its figures, and fails if they break a promise."""

import asyncio
import itertools
import os
import random
import signal
import statistics
import time
from contextlib import suppress

from bench.client import Request
from bench.sites import say
from bench.usage import memory_mib
from tests.faults import crashes as faults
from tests.faults.crowd import Crowd
from tests.faults.load import UNSENT, closed_loop, open_loop, seconds_until_gone
from tests.faults.rig import send_signal
from tests.faults.wire import Wire
from tests.runtime.serving import descendants
from tests.support.waiting import eventually_async

ROUNDS = 20
WRITES = 100_000
READ_RATE = 200
READ_SECONDS = 60
KILLS = ("valkey", "worker") * 2
LEAST_SUCCESS = 0.9995
GONE_SECONDS = 5
ONSET_SECONDS = 8
OUTAGE_SECONDS = 10
CLIENTS = 256
WARM_UP_SECONDS = 5
CAPACITY_SECONDS = 20
OVERLOAD_SECONDS = 600
# A little over twice, so that what really arrives is no less.
OFFERED = 2.05
SAMPLES = 20
MOST_GROWTH = 1.1
RECOVERY_SECONDS = 60
CALM_SECONDS = 2


async def crashes(rig, seed, scale):
    rounds, writes = max(round(ROUNDS * scale), 1), int(WRITES * scale)
    crowd, met = await faults.run(rig, seed, rounds=rounds, writes=writes, pause=0.15, say=say)
    print(f"{met.total()} faults. {crowd.acknowledged.total():,} writes: {dict(crowd.acknowledged)}.")
    print(f"Attempts that were repeated, by status (0 is no answer): {dict(crowd.retried)}.")
    crowd.audit()
    print("None is lost or doubled, and every score equals its votes.")
    print(rig.check(), end="")
    assert not crowd.wrong_answers, (len(crowd.wrong_answers), crowd.wrong_answers[:5])


async def reads(rig, seed, scale):
    seconds, rng = READ_SECONDS * scale, random.Random(seed)
    public, private = rig.reads()
    requests = [Request(path) for path in public] * 10
    requests += [Request(path, token) for path in public + private for _, token in rig.logins[:10]]
    rng.shuffle(requests)

    async def kill_and_remove(wire):
        """Each removal falls in an outage or just after it."""
        removals = []
        for number, part in enumerate(KILLS):
            await asyncio.sleep(seconds / (len(KILLS) + 1))
            removals.append(asyncio.create_task(seconds_until_gone(rig, wire, f"Removal {number}")))
            (pid,) = await asyncio.to_thread(rig.pids, part)
            send_signal([pid], signal.SIGKILL)
        return max(await asyncio.gather(*removals))

    crowd = Crowd(rig, seed, pause=1.0)
    with Wire(rig.port) as wire:
        async with crowd.writing():
            tally, gone = await asyncio.gather(
                open_loop(wire, itertools.cycle(requests), READ_RATE, seconds), kill_and_remove(wire)
            )
    restarts = rig.serve.output.count("restarted after an unexpected exit")
    print(
        f"{tally.success:.3%} of {READ_RATE} reads a second succeeded across {restarts} restarts ({tally})."
    )
    print(f"Beside them, {crowd.acknowledged.total():,} writes; {crowd.retried.total()} had to be repeated.")
    print(f"A removed post was last seen after {gone:.1f} s.")
    assert restarts == len(KILLS)
    assert tally.success >= LEAST_SUCCESS
    assert gone <= GONE_SECONDS
    rig.check()


async def outages(rig, seed, scale):
    """How soon people get their answer, whatever it is, while a store stays away."""
    requests = _busy_traffic(rig, random.Random(seed), comments=0.01)
    with Wire(rig.port) as wire:
        for (part, status), how in itertools.product(
            (("valkey", 200), ("postgres", 503)), ("down", "frozen")
        ):
            await _recovered(rig, wire, requests, READ_RATE, time.monotonic())
            with rig.outage(part, how):
                first = await open_loop(wire, requests, READ_RATE, ONSET_SECONDS)
                later = await open_loop(wire, requests, READ_RATE, OUTAGE_SECONDS * scale)
            ended = time.monotonic()

            async def serves():
                return (await open_loop(wire, requests, READ_RATE, 0.25)).success == 1

            await eventually_async(serves, RECOVERY_SECONDS)
            print(f"{part} {how}, the first {ONSET_SECONDS} s: {first}.\n  Later: {later}.")
            print(f"  All requests succeeded {time.monotonic() - ended:.1f} s after it ended.")
            assert set(first.statuses) <= {200, status}
            # Only what is the same for everyone outlasts the database, by 2 s.
            assert status == 200 or all(path.endswith(".rss") for _, path in first.served), first.served
            assert set(later.statuses) == {status}
    rig.check()


def _busy_traffic(rig, rng, *, comments):
    """Members only, and half of it writes: the traffic that caches cannot absorb."""
    public, private = rig.reads()
    for serial in itertools.count():
        token, post, draw = rng.choice(rig.logins)[1], rng.choice(rig.posts), rng.random()
        if draw < 0.5:
            yield Request(rng.choice(public + private), token, compressed=True)
        elif draw < 1 - comments:
            yield Request(f"/v1/things/{post}/vote", token, "PUT", {"direction": rng.choice((1, -1, 0))})
        else:
            yield Request(f"/v1/posts/{post}/comments", token, "POST", {"body": f"Comment {serial}"})


def _keep_apart(rig):
    """Gives the load a core of its own. Sharing one with an overloaded site, it could not keep its pace."""
    mine, *others = os.sched_getaffinity(0)
    for pid in (rig.serve.pid, *descendants(rig.serve.pid)):
        with suppress(FileNotFoundError, ProcessLookupError):
            for thread in os.listdir(f"/proc/{pid}/task"):
                os.sched_setaffinity(int(thread), others)
    os.sched_setaffinity(0, [mine])


async def overload(rig, seed, scale):
    seconds, requests = OVERLOAD_SECONDS * scale, _busy_traffic(rig, random.Random(seed), comments=0.01)
    _keep_apart(rig)
    memory, backlog = [], []

    async def sample():
        began = time.monotonic()
        for number in range(1, SAMPLES + 1):
            await asyncio.sleep(began + seconds * number / SAMPLES - time.monotonic())
            memory.append(await asyncio.to_thread(memory_mib, rig.serve.pid))
            backlog.append(await asyncio.to_thread(rig.waiting_events))
            shares = ", ".join(f"{kind} {mib:.0f}" for kind, mib in memory[-1].items())
            say(f"{time.monotonic() - began:4.0f} s: {backlog[-1]:,} events waiting; MiB: {shares}")

    async def remove(wire):
        await asyncio.sleep(seconds / 2)
        return await seconds_until_gone(rig, wire, "Removal under overload")

    with Wire(rig.port) as wire:
        await closed_loop(wire, requests, CLIENTS, WARM_UP_SECONDS)
        capacity = (await closed_loop(wire, requests, CLIENTS, CAPACITY_SECONDS)).statuses[
            200
        ] / CAPACITY_SECONDS
        print(f"The site sustains {capacity:,.0f} requests a second. Overloading it for {seconds:.0f} s.")
        sampling, removing = asyncio.create_task(sample()), asyncio.create_task(remove(wire))
        began, cpu = time.monotonic(), time.process_time()
        tally = await open_loop(wire, requests, OFFERED * capacity, seconds)
        share = (time.process_time() - cpu) / seconds
        sent = (tally.statuses.total() - tally.statuses[UNSENT]) / (time.monotonic() - began)
        print(f"Sent {sent:,.0f} a second, with {share:.0%} of a core: {sent / capacity:.2f} times as many.")
        print(f"Served {tally.statuses[200] / seconds:,.0f} a second ({tally}).")
        recovery = await _recovered(rig, wire, requests, capacity / 4, began + seconds)
        await sampling
        gone = await removing
    # PostgreSQL's share is its buffers, which fill as the data grows, up to a fixed size.
    own = [usage.total() - usage["postgres"] for usage in memory]
    quarter = SAMPLES // 4
    early, late = statistics.median(own[quarter : 2 * quarter]), statistics.median(own[-quarter:])
    print(f"Memory without PostgreSQL: {early:.0f} MiB in the second quarter, {late:.0f} MiB in the last.")
    print(f"At most {max(backlog):,} events waited. Well again after {recovery:.0f} s.")
    print(f"A removed post was last seen after {gone:.1f} s.")
    assert not [status for status in tally.statuses if status > 200 and status != 503]
    assert sent >= 2 * capacity, "the load did not keep its pace"
    assert late <= early * MOST_GROWTH
    assert recovery <= RECOVERY_SECONDS
    assert gone <= GONE_SECONDS
    assert "restarted" not in rig.serve.output
    rig.check()


async def _recovered(rig, wire, requests, rate, since):
    """Seconds until ordinary traffic all succeeds within a second, and no event has waited over five."""
    while time.monotonic() - since < 2 * RECOVERY_SECONDS:
        tally = await open_loop(wire, requests, rate, CALM_SECONDS)
        late = rig.sql("SELECT FROM outbox WHERE due_at < now() - interval '5 s' LIMIT 1")
        if tally.success == 1 and tally.percentile(0.99) < 1 and not late:
            break
    return time.monotonic() - since


DRILLS = {"crashes": crashes, "reads": reads, "outages": outages, "overload": overload}
