"""A small process that runs one server for as long as any command holds a lease on it.

The server cannot be the child of a command, because commands overlap and any of them may end first. Each holds
a shared lock instead. When the keeper can have that lock to itself, the last has gone, politely or not, and it
stops the server. This module imports little, since it stays in memory.
"""

import json
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import TypedDict

from hubbub.runtime import locks, processes

POLL_SECONDS = 0.05
STOP_SECONDS = 60
MAX_LOG_BYTES = 5 * 1024 * 1024


class Job(TypedDict):
    command: list[str]
    env: dict[str, str]
    account: tuple[int, int] | None
    descriptors: list[int]
    stop_signal: int
    leases: str
    alive: str
    leftovers: list[str]
    log: str


def append_to_log(log: Path, output: bytes) -> None:
    """Keep two files at most: the log and the one before it."""
    try:
        with log.open("ab") as file:
            file.write(output)
            if file.tell() > MAX_LOG_BYTES:
                log.replace(log.with_suffix(".log.1"))
    except OSError:
        pass  # A full disk must not take the server down with its log.


def _start(job: Job) -> "subprocess.Popen[bytes] | None":
    # Every process of the server inherits this lock. Once it is free they have all gone, and the pid files they
    # left can go too, which would otherwise block the start whenever another process had taken the same pid.
    while (alive := locks.take(Path(job["alive"]))) is None:
        if locks.is_free(Path(job["leases"])):
            return None
        time.sleep(POLL_SECONDS)
    for leftover in job["leftovers"]:
        Path(leftover).unlink(missing_ok=True)
    keeper = os.getpid()
    user, group = job["account"] or (None, None)
    return subprocess.Popen(
        job["command"],
        env=job["env"],
        cwd="/",
        user=user,
        group=group,
        extra_groups=[] if job["account"] else None,
        pass_fds=[alive, *job["descriptors"]],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        preexec_fn=lambda: processes.die_with(keeper, job["stop_signal"]),  # noqa: PLW1509 - no threads here
    )


def keep(job: Job) -> int:
    """Returns 0 after stopping the server, and 1 if it ended by itself."""
    server = _start(job)
    if server is None:
        return 0
    assert server.stdout
    pipe = server.stdout.fileno()

    def copy_output(seconds: float) -> bool:
        output = os.read(pipe, 1 << 16) if select.select([pipe], [], [], seconds)[0] else b""
        if output:
            append_to_log(Path(job["log"]), output)
        return bool(output)

    # A service manager signals every process at once. The leases decide, so that requests in flight can finish.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # The lock stays taken until this process ends, so a newcomer waits for the stop and then starts afresh.
    while server.poll() is None and locks.take(Path(job["leases"])) is None:
        copy_output(POLL_SECONDS)
    died = server.poll() is not None
    processes.end(server, STOP_SECONDS, job["stop_signal"])
    while copy_output(0):
        pass
    return int(died)


if __name__ == "__main__":
    given: Job = json.loads(sys.argv[1])
    try:
        sys.exit(keep(given))
    except OSError as error:
        append_to_log(Path(given["log"]), f"{error}\n".encode())
        sys.exit(1)
