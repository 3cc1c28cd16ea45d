"""What the interpreter and the kernel are told of a process that serves requests or handles events."""

import gc
import importlib
import os
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count

from hubbub.core.lru import Lru
from hubbub.runtime import machine

# Requests and events make many short-lived objects and few cycles, so collecting less often saves time at no risk.
GC_THRESHOLDS = (20_000, 20, 50)
STEP_SECONDS = 0.5
# A step collects both young generations, so that what lasts is visited once. Every so many, it collects all.
STEPS_TO_FULL = 1200


def import_lean_logging() -> None:
    """Call it first. structlog would load rich and Pygments, 4 MiB a process, for tracebacks that we keep plain."""
    if "rich" not in sys.modules:
        sys.modules["rich"] = None  # type: ignore[assignment]
        try:
            importlib.import_module("structlog")
        finally:
            del sys.modules["rich"]


# The budgets of one web process's caches, added up. PostgreSQL and its files need most of the memory.
CACHES_MIB = 900
MEMORY_FOR_CACHES = 0.25


def fit_caches(processes: int) -> None:
    Lru.share = min(MEMORY_FOR_CACHES * machine.memory_mib() / processes / CACHES_MIB, 1.0)


def collect_seldom() -> None:
    """Call it once the lasting objects are made."""
    gc.freeze()
    gc.set_threshold(*GC_THRESHOLDS)


def collector_in_steps() -> Callable[[], Awaitable[None]]:
    """For a timer, every STEP_SECONDS.

    The collector waits for objects to grow in number. A full cache frees as many as it makes, so the young ones
    would pile up uncounted, and then stop every request for 100 ms.
    """
    steps = count(1)

    async def collect() -> None:
        gc.collect(1 if next(steps) % STEPS_TO_FULL else 2)

    return collect


def take_turns() -> None:
    """From now on, a thread of this process that is woken takes an idle core or waits for its turn.

    By default it would interrupt the thread that woke it. Python and Granian wake each other several times a
    request, and on a busy machine those switches cost a third of a vote. Threads started later inherit this.
    """
    if sys.platform == "linux":
        with suppress(PermissionError):  # The operator chose another policy, or a sandbox forbids the call.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
