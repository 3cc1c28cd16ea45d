"""What is measured on a site that has just started: the start itself, its memory, and its first big read."""

import time
from pathlib import Path
from statistics import median

from bench import sites, usage
from bench.client import fault_in_answer
from bench.results import Figure
from bench.traffic import Traffic

STARTS = 3
IDLE_SECONDS = 3
START_TARGET, MEMORY_TARGET, COLD_TARGET = 3, 330, 250


def measure(data: Path, workers: int) -> list[Figure]:
    """Medians. A restart empties Valkey, each process's caches and PostgreSQL's buffers, but not the system's."""
    with sites.running(data, workers) as site:  # The first start of a copy also takes it over.
        request = Traffic(site).big_thread(html=False)[0]
    starts, memories, reads, faults = [], [], [], set()
    for _ in range(STARTS):
        began = time.monotonic()
        with sites.running(data, workers) as site:
            starts.append(time.monotonic() - began)
            time.sleep(IDLE_SECONDS)
            memories.append(usage.memory_mib(site.pid))
            began = time.monotonic()
            faults.add(fault_in_answer(site.port, request))
            reads.append((time.monotonic() - began) * 1000)
    start, read = median(starts), median(reads)
    memory = sorted(memories, key=lambda by_kind: by_kind.total())[STARTS // 2]
    parts = ", ".join(f"{kind} {mib:.0f}" for kind, mib in memory.most_common())
    return [
        Figure(
            "start",
            "Warm start to first page",
            start,
            f"{start:.1f} s",
            f"{START_TARGET} s",
            start <= START_TARGET,
        ),
        Figure(
            "memory",
            "Idle memory (PSS)",
            memory.total(),
            f"{memory.total():.0f} MiB ({parts})",
            f"{MEMORY_TARGET} MiB",
            0 < memory.total() <= MEMORY_TARGET,
        ),
        Figure(
            "first-read",
            "First read of the big thread, caches empty",
            read,
            f"{read:.0f} ms",
            f"{COLD_TARGET} ms",
            read <= COLD_TARGET,
            [fault for fault in faults if fault],
        ),
    ]
