"""Finds the servers' programs: downloaded earlier, installed on the machine, or else downloaded now."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

from hubbub.infra.settings import Settings
from hubbub.runtime import locks
from hubbub.runtime.embedded.account import Account, run_as
from hubbub.runtime.errors import StartError
from hubbub.runtime.processes import python_module

PACKAGES = ("postgresql 18.*", "valkey-server 9.*")
# Named after what it holds, so that a release with other packages downloads beside it.
PREFIX_NAME = "postgresql-18-valkey-9"


@dataclass(frozen=True)
class Program:
    name: str
    versions: Container[int]
    folders_off_path: tuple[str, ...] = ()


# Exactly one major version of PostgreSQL, because each has its own format on disk.
POSTGRES = Program(
    "postgres",
    {18},
    ("/usr/lib/postgresql/18/bin", "/usr/pgsql-18/bin", "/opt/homebrew/opt/postgresql@18/bin"),
)
VALKEY = Program("valkey-server", range(9, 100))


def find(program: Program, settings: Settings, account: Account | None = None) -> Path:
    """The path of a program that `account` can run. Its companions, such as pg_dump, are beside it."""
    prefix = settings.cache / PREFIX_NAME
    if not (prefix / "complete").exists():
        for folder in (*os.get_exec_path(), *program.folders_off_path):
            path = Path(folder, program.name).absolute()
            if _version(path, account) in program.versions:
                # A link on PATH stands alone. Valkey's own is kept: that program acts on the name it is called by.
                return path.resolve() if path.resolve().name == path.name else path
        _download(prefix, settings)
    path = prefix / "bin" / program.name
    if account and _version(path, account) not in program.versions:
        raise StartError(
            f"The servers do not run as root, and user {account[0]} cannot run {path}. "
            "Set HUBBUB_CACHE to a folder that every user can read, such as /var/cache/hubbub."
        )
    return path


def _version(path: Path, account: Account | None) -> int:
    """The major version, or 0 if the program cannot be run."""
    try:
        found = os.path.isfile(path) and re.search(r"\d+", run_as(account, [path, "--version"]).stdout)
    except OSError:
        return 0
    return int(found[0]) if found else 0


def _download(prefix: Path, settings: Settings) -> None:
    umask = os.umask(0o022)  # Another user may have to run these programs.
    try:
        settings.cache.mkdir(parents=True, exist_ok=True)
        with locks.held(settings.cache / "download.lock") as lock:
            if not (prefix / "complete").exists():
                _install(prefix, settings.conda_channel, lock)
    except OSError as error:
        raise StartError(
            f"Cannot install the servers in {settings.cache}: {error.strerror}. Set HUBBUB_CACHE to another folder."
        ) from None
    finally:
        os.umask(umask)


def _install(prefix: Path, channel: str, lock: int) -> None:
    print(f"Installing PostgreSQL and Valkey in {prefix}. This happens once.", file=sys.stderr, flush=True)
    # Programs have their folder written into them, so they cannot be installed elsewhere and moved into place.
    shutil.rmtree(prefix, ignore_errors=True)
    command = python_module("hubbub.runtime.embedded.download", channel, str(prefix), *PACKAGES)
    # It inherits the lock, so that if this command is killed, the next does not install over it.
    result = subprocess.run(command, pass_fds=[lock], stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode:
        raise StartError(
            f"Could not download PostgreSQL and Valkey: {result.stdout.strip() or 'the download was cut short'}\n"
            "Check the connection and run the same command again. With no internet, install PostgreSQL 18 and "
            "Valkey 9 from your system's packages, name a mirror in HUBBUB_CONDA_CHANNEL, or set "
            "HUBBUB_DATABASE_URL and HUBBUB_VALKEY_URL to servers of your own."
        )
    (prefix / "complete").touch()
