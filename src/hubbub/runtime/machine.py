"""How much of the machine this process may use, a container's limits included."""

import math
import os
from pathlib import Path

MIB = 1024 * 1024
_CGROUP = Path("/sys/fs/cgroup")


def _limit(name: str) -> list[int]:
    try:
        return [int(word) for word in (_CGROUP / name).read_text().split()]
    except (OSError, ValueError):  # No such control group, or "max" for no limit.
        return []


def memory_mib() -> int:
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min([physical, *_limit("memory.max")]) // MIB


def cores() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if limit := _limit("cpu.max"):
        quota, period = limit
        return min(count, math.ceil(quota / period))
    return count
