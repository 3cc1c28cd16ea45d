"""The processor time and memory of a process and all below it, by kind, as Linux reports them."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

KINDS = ("web", "worker", "postgres", "valkey", "wrk")
_TICKS = os.sysconf("SC_CLK_TCK")


def _family(root: int) -> Iterator[tuple[Path, str, float]]:
    """Each process's folder, kind and seconds. The seconds include those of its children that have ended."""
    children = defaultdict(list)
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            name, _, rest = (folder / "stat").read_text().partition("(")[2].rpartition(")")
            fields = rest.split()
            children[int(fields[1])].append(int(folder.name))
            found[int(folder.name)] = (folder, name, sum(map(int, fields[11:15])) / _TICKS)
    waiting = [(root, "other")] if root in found else []
    while waiting:
        pid, kind = waiting.pop()
        folder, name, seconds = found[pid]
        with suppress(OSError):
            words = [name.partition("-")[0], *(folder / "cmdline").read_text().split("\0")]
            kind = next((word for word in words if word in KINDS), kind)
        yield folder, kind, seconds
        waiting += ((child, kind) for child in children[pid])


def cpu_seconds(root: int) -> Counter[str]:
    total: Counter[str] = Counter()
    for _, kind, seconds in _family(root):
        total[kind] += seconds
    return total


def memory_mib(root: int) -> Counter[str]:
    """PSS, which splits shared pages among the processes that share them."""
    total: Counter[str] = Counter()
    for folder, kind, _ in _family(root):
        with suppress(OSError, IndexError):
            total[kind] += int((folder / "smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024
    return total
