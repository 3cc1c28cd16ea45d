"""What the embedded servers share: a private folder, a socket in it, and a lease that keeps them running."""

import hashlib
import json
import os
import re
import signal
import stat
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import ClassVar

from hubbub.infra.settings import Settings
from hubbub.runtime import locks
from hubbub.runtime.embedded import programs
from hubbub.runtime.embedded.account import account_for, hand_over
from hubbub.runtime.embedded.keeper import Job
from hubbub.runtime.errors import StartError
from hubbub.runtime.processes import python_module

POLL_SECONDS = 0.02
START_SECONDS = 900  # Replaying the log after a crash can take minutes on a slow disk.
START_ATTEMPTS = 3
LOG_LINES_SHOWN = 8
# A socket's path may not pass 103 bytes on macOS or 107 on Linux, its name included, and goes into a URL.
_FIT_FOR_SOCKETS = re.compile(r"[\w/.-]{1,80}", re.ASCII)


class EmbeddedServer(ABC):
    """One command's use of a server. The server runs from the first `acquire` to the last `release`."""

    name: ClassVar[str]
    program: ClassVar[programs.Program]
    stop_signal: ClassVar[int] = signal.SIGTERM
    leftovers: ClassVar[tuple[str, ...]] = ()

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.home = settings.data / "servers" / self.name
        self.log = settings.data / "logs" / f"{self.name}.log"
        self.account = account_for(self.home)
        self._lease = ExitStack()
        self._keeper: subprocess.Popen[bytes] | None = None

    @property
    @abstractmethod
    def url(self) -> str: ...

    @abstractmethod
    def is_ready(self) -> bool: ...

    @abstractmethod
    def prepare(self, program: Path, home: Path, descriptors: list[int]) -> list[str]:
        """Create what the server needs, and return its arguments. `home` is its folder as it can reach it."""

    def acquire(self) -> None:
        """Take a lease and start the server if need be, without waiting for it."""
        for folder in (self.home.parent, self.home, self.log.parent):
            folder.mkdir(mode=0o700, exist_ok=True)
        self._lease.enter_context(locks.held(self._lock("leases"), shared=True))
        self.revive()

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        attempts = 0
        while not self.is_ready():
            attempts += self.revive()
            if attempts >= START_ATTEMPTS or time.monotonic() > deadline:
                lines = self.log.read_text(errors="replace").splitlines() if self.log.exists() else []
                tail = "\n".join(lines[-LOG_LINES_SHOWN:])
                raise StartError(f"The embedded {self.name} did not start. The end of {self.log}:\n{tail}")
            time.sleep(POLL_SECONDS)

    def revive(self) -> bool:
        """Start the server unless it is running, and say whether it had to be started."""
        self.socket_folder()  # Something may have tidied the link away.
        if self._keeper:
            self._keeper.poll()
        turn = locks.take(self._lock("keeper"))
        if turn is None:
            return False
        try:
            self._start_keeper(turn)
        finally:
            os.close(turn)
        return True

    def release(self) -> None:
        """Give up the lease. If it was the last, return only when the server has stopped."""
        self._lease.close()
        leases = self._lock("leases")
        while self.home.exists() and not locks.is_free(self._lock("keeper")):
            if not locks.is_free(leases) and locks.is_free(leases, shared=True):
                return  # Another command still uses it.
            time.sleep(POLL_SECONDS)
        if self._keeper:
            self._keeper.poll()

    def socket_folder(self) -> Path:
        """The server's folder under a name that suits a socket: its own, or else a short link to it."""
        if _FIT_FOR_SOCKETS.fullmatch(str(self.home)):
            return self.home
        links = Path(f"/tmp/hubbub-{os.geteuid()}")  # Not TMPDIR, which may be long itself.
        links.mkdir(mode=0o700, exist_ok=True)
        found = links.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
            raise StartError(f"{links} is not private to you. Remove it, or use a shorter data folder.")
        link = links / hashlib.sha256(bytes(self.home)).hexdigest()[:24]
        with suppress(FileExistsError):
            link.symlink_to(self.home)
        return link

    def environment(self, home: Path) -> dict[str, str]:
        """Nothing is inherited: a stray PGPORT or locale must not change the server."""
        return {"HOME": str(home), "PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}

    def _lock(self, purpose: str) -> Path:
        return self.home.with_name(f"{self.name}.{purpose}.lock")

    @contextmanager
    def _way_in(self) -> Iterator[tuple[Path, list[int]]]:
        """The path by which the server reaches its folder, and the descriptors that the path needs.

        Under root, the folders above it are closed to the server's user, and should stay so. The server inherits
        its own folder already open, and Linux lets it in through that, and nowhere else.
        """
        if self.account is None:
            yield self.socket_folder(), []
            return
        if not Path("/proc/self/fd").is_dir():
            raise StartError(
                "On this system the embedded servers cannot run under root. Run as an ordinary user."
            )
        hand_over(self.home, self.account)
        descriptor = os.open(self.home, os.O_RDONLY | os.O_DIRECTORY)
        try:
            yield Path(f"/proc/self/fd/{descriptor}"), [descriptor]
        finally:
            os.close(descriptor)

    def _start_keeper(self, turn: int) -> None:
        program = programs.find(self.program, self.settings, self.account)
        with self._way_in() as (home, descriptors):
            # What `prepare` runs inherits the turn, so that if this command is killed, the next waits for it.
            arguments = self.prepare(program, home, [turn, *descriptors])
            job = Job(
                command=[str(program), *arguments],
                env=self.environment(home),
                account=self.account,
                descriptors=descriptors,
                stop_signal=self.stop_signal,
                leases=str(self._lock("leases")),
                alive=str(self._lock("alive")),
                leftovers=[str(self.home / name) for name in self.leftovers],
                log=str(self.log),
            )
            # It may outlive this command, so it shares neither its terminal's Ctrl-C nor its pipes.
            self._keeper = subprocess.Popen(
                python_module("hubbub.runtime.embedded.keeper", json.dumps(job)),
                pass_fds=[turn, *descriptors],
                start_new_session=True,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
