"""Runs loads together, watches their answers and costs, and checks what they left."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import NamedTuple

from bench import checks, usage
from bench.client import fault_in_answer
from bench.sites import Site
from bench.wrk import Load, Outcome

SAMPLE_SECONDS = 0.2
# A paced load that falls further behind than this did not put on the load that it stands for.
PACE_KEPT = 0.9


class Measured(NamedTuple):
    outcome: Outcome
    cpu: Counter[str]  # Seconds, by kind of process.
    faults: list[str]
    beside: Sequence[Outcome] = ()


def measure(
    site: Site,
    load: Load,
    seconds: float,
    *,
    beside: Sequence[Load] = (),
    warm_up: float = 0,
    meanwhile: Callable[[], int] = lambda: 0,
) -> Measured:
    """`meanwhile` runs beside the loads, and returns how many votes it cast itself."""
    loads = [load, *beside]
    reads = [each for each in loads if each.requests[0].method == "GET"]
    writes = [each for each in loads if each not in reads]
    with ExitStack() as stack:
        for each in loads:
            stack.enter_context(each)
        if warm_up:
            load.start(warm_up)
            load.outcome()
        before = checks.stored(site) if writes else Counter()
        cpu_before = usage.cpu_seconds(site.pid)
        for each in loads:
            each.start(seconds)
        own_votes = stack.enter_context(ThreadPoolExecutor(1)).submit(meanwhile)
        # Reading bodies in wrk would cost it more than they cost the site, so answers are sampled from here.
        wrong = None
        while not load.ends_within(SAMPLE_SECONDS):
            for each in reads:
                wrong = wrong or fault_in_answer(site.port, random.choice(each.requests))
        outcomes = {each: each.outcome() for each in loads}
        before["vote"] += own_votes.result()
    faults = [wrong] if wrong else []
    for each, outcome in outcomes.items():
        faults += outcome.faults
        if outcome.sent < PACE_KEPT * each.rate * seconds:
            faults.append(f"a load of {each.rate:,} a second reached {outcome.rate:,.0f}")
    late = checks.drained(site)
    # After the queues have drained, because the worker's share is part of a request's cost.
    cpu = usage.cpu_seconds(site.pid) - cpu_before
    cpu["wrk"] = outcomes[load].cpu
    faults += late
    if writes:
        faults += checks.writes_kept(site, before, [(each.requests[0], outcomes[each]) for each in writes])
    return Measured(outcomes[load], cpu, faults, [outcomes[each] for each in beside])
