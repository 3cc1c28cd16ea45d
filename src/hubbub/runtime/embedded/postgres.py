"""The embedded PostgreSQL: how it is created and tuned."""

import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path

from hubbub.runtime import machine
from hubbub.runtime.embedded import programs
from hubbub.runtime.embedded.account import run_as
from hubbub.runtime.embedded.server import EmbeddedServer
from hubbub.runtime.errors import StartError

USER = DATABASE = "hubbub"
SOCKET = ".s.PGSQL.5432"
PROTOCOL_3 = 196608
# Full-text search tells letters from punctuation by this locale. Sorting uses none from the system, so that an
# upgrade of the system cannot put indexes out of order.
CHARACTER_LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
LOCALE_OPTIONS = (
    *("--encoding=UTF8", "--locale=C", f"--lc-ctype={CHARACTER_LOCALE}"),
    *("--locale-provider=builtin", "--builtin-locale=C.UTF-8"),
)


def tuning(memory_mib: int, free_disk_mib: int, tables_mib: int) -> dict[str, str]:
    """Settings for many small writes, every one of them durable."""
    # Each buffer costs a little memory even while it is empty, so only big tables get the usual quarter of it.
    buffers_mib = max(min(memory_mib // 16, 2048), min(tables_mib // 2, memory_mib // 4), 64)
    return {
        "fsync": "on",
        "synchronous_commit": "on",
        "max_connections": "300",
        "shared_buffers": f"{buffers_mib}MB",
        "effective_cache_size": f"{memory_mib // 2}MB",
        "work_mem": "16MB",
        "maintenance_work_mem": f"{min(max(memory_mib // 32, 32), 512)}MB",
        # After each checkpoint, the first change to a page logs all of it. Votes touch pages at random.
        "max_wal_size": f"{min(max(free_disk_mib // 10, 128), 4096)}MB",
        "wal_buffers": "4MB",  # Small commits flush it long before it fills.
        "checkpoint_timeout": "15min",
        # The outbox turns over thousands of rows a second, and is slow to read until they are vacuumed.
        "autovacuum_naptime": "5s",
        "autovacuum_vacuum_cost_limit": "2000",
        # Busy tables are analysed every few seconds, and plans are fixed by their indexes: a small sample will do.
        "default_statistics_target": "10",
        "random_page_cost": "1.1",
        # Compiling, and starting helper processes, take longer than these queries do.
        "jit": "off",
        "max_parallel_workers_per_gather": "0",
        "io_method": "sync",
        "max_logical_replication_workers": "0",
        # The detail of an error quotes the row, which may be private.
        "log_error_verbosity": "terse",
        "log_checkpoints": "off",
    }


class Postgres(EmbeddedServer):
    name = "postgres"
    program = programs.POSTGRES
    stop_signal = signal.SIGINT  # Its "fast" shutdown, which is clean but does not wait for clients.
    leftovers = ("cluster/postmaster.pid", f"{SOCKET}.lock", SOCKET)

    @classmethod
    def exists_in(cls, data: Path) -> bool:
        return os.path.isdir(data / "servers" / cls.name / "cluster")

    @property
    def url(self) -> str:
        return f"postgresql://{USER}@/{DATABASE}?host={self.socket_folder()}&port=5432"

    def is_ready(self) -> bool:
        # The socket opens before recovery ends. Only a server that takes logins answers this with "R".
        greeting = struct.pack("!I", PROTOCOL_3) + f"user\0{USER}\0database\0{DATABASE}\0\0".encode()
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(1)
            try:
                connection.connect(str(self.socket_folder() / SOCKET))
                connection.sendall(struct.pack("!I", len(greeting) + 4) + greeting)
                return connection.recv(4096).startswith(b"R")
            except OSError:
                return False

    def prepare(self, program: Path, home: Path, descriptors: list[int]) -> list[str]:
        if not (self.home / "cluster").exists():
            self._create(program, home, descriptors)
        tables = sum(file.stat().st_size for file in self.home.glob("cluster/base/*/*"))
        free = shutil.disk_usage(self.home).free
        options = tuning(machine.memory_mib(), free // machine.MIB, tables // machine.MIB)
        options |= {
            "listen_addresses": "",
            "unix_socket_directories": str(home),
            "unix_socket_permissions": "0700",
        }
        return ["-D", str(home / "cluster"), *(f"--{name}={value}" for name, value in options.items())]

    def dump(self, file: Path) -> None:
        """Write the database to a file in pg_dump's custom format, whole or not at all."""
        pg_dump = programs.find(self.program, self.settings).with_name("pg_dump")
        partial = file.with_suffix(".partial")
        command: list[str | Path] = [pg_dump, "--format=custom", "--compress=1", "--file", partial, self.url]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode:
            partial.unlink(missing_ok=True)
            raise StartError(f"Could not copy the database to {file}: {result.stderr.strip()}")
        partial.replace(file)

    def _create(self, program: Path, home: Path, descriptors: list[int]) -> None:
        """Build it under another name, so that an interrupted first start leaves no half of a database."""

        def run(*command: str | Path, given: str = "") -> None:
            env = self.environment(home)
            result = run_as(self.account, command, env=env, descriptors=descriptors, given=given)
            if result.returncode:
                raise StartError(f"Could not create the database in {self.home}:\n{result.stdout.strip()}")

        shutil.rmtree(self.home / "new", ignore_errors=True)
        run(
            program.with_name("initdb"),
            *("--pgdata", home / "new", "--username", USER, "--auth-local=trust", "--auth-host=reject"),
            *LOCALE_OPTIONS,
        )
        run(
            *(program, "--single", "-D", home / "new", "--exit_on_error=on", "postgres"),
            given=f"CREATE DATABASE {DATABASE}\n",
        )
        (self.home / "new").rename(self.home / "cluster")
