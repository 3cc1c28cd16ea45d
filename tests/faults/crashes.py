"""Kills, freezes and flushes the parts of a site at seeded random moments, under a crowd of writers."""

import asyncio
import math
import random
import signal
import time
from collections import Counter

from tests.faults.crowd import Crowd
from tests.faults.rig import RECOVERY_SECONDS, send_signal
from tests.support.waiting import eventually_async

PARTS = ("web", "worker", "valkey", "postgres", "supervisor")
FAULTS = [*((how, part) for how in ("kill", "freeze") for part in PARTS), ("flush", "valkey")]
# These throw away whatever an earlier fault did to the lists in Valkey.
WIPING = {("kill", "valkey"), ("flush", "valkey"), ("kill", "supervisor")}
WRITES_BETWEEN_FAULTS = 100
# The last outlasts a web process's time-out for a statement.
FREEZE_SECONDS = (0.2, 0.2, 0.5, 0.5, 0.5, 1.5, 1.5, 1.5, 6.0)


def schedule(rng, rounds):
    """Each round has every fault once. The last one wipes Valkey first, which leaves the check something to find."""
    faults = [fault for _ in range(rounds) for fault in rng.sample(FAULTS, len(FAULTS))]
    faults[-len(FAULTS) :] = sorted(faults[-len(FAULTS) :], key=lambda fault: fault not in WIPING)
    return faults


async def inject(rig, rng, how, part, longest_freeze=math.inf):
    # Drawn first, so that what is running does not change the later draws.
    which, seconds = rng.random(), min(rng.choice(FREEZE_SECONDS), longest_freeze)
    pids = await eventually_async(lambda: asyncio.to_thread(rig.pids, part), RECOVERY_SECONDS)
    one = [pids[int(which * len(pids))]]
    if how == "flush":
        await asyncio.to_thread(rig.flush_valkey)
    elif how == "freeze":
        with rig.frozen(pids[-1:] if part == "web" else pids):
            await asyncio.sleep(seconds)
    elif part == "supervisor":
        rig.serve.stop(signal.SIGKILL)
        rig.start()
    elif part == "postgres":
        send_signal((pids, pids[:1], pids[-1:])[int(which * 3)], signal.SIGKILL)
    else:
        send_signal(one, signal.SIGKILL)


async def run(rig, seed, *, rounds, writes, pause, longest_freeze=math.inf, say=print):
    """Returns the crowd, to be audited, and the faults that it met."""
    rng, crowd, began = random.Random(seed), Crowd(rig, seed, pause=pause), time.monotonic()
    faults = schedule(rng, rounds)

    async def writes_reach(total):
        async def reached():
            rig.serve.check_alive()
            return crowd.acknowledged.total() >= total

        await eventually_async(reached, RECOVERY_SECONDS)

    async with crowd.writing():
        for number, (how, part) in enumerate(faults, 1):
            share = writes * number // len(faults)
            await writes_reach(max(share, crowd.acknowledged.total() + WRITES_BETWEEN_FAULTS))
            await asyncio.sleep(rng.uniform(0, 0.3))
            say(f"{time.monotonic() - began:5.0f} s, {crowd.acknowledged.total():7,} writes: {how} {part}")
            await inject(rig, rng, how, part, longest_freeze)
        await writes_reach(crowd.acknowledged.total() + WRITES_BETWEEN_FAULTS)
    return crowd, Counter(faults)
