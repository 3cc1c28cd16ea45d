"""The generated sites that are measured: building each once, and handing it out."""

import asyncio
import hashlib
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Literal

from bench import sites
from bench.sites import CACHE, ENVIRONMENT, TOKENS, say
from hubbub.core.errors import Problem
from hubbub.features.demo import large, prose, small, zipf
from hubbub.infra.postgres.migrate import migrate
from hubbub.runtime import data_folder, locks
from hubbub.runtime.servers import running_servers

Size = Literal["small", "large", "huge"]
BUILD_SECONDS = "build-seconds"
# Feeds and the day's listings favour new posts, so an old site would be an easier one.
KEPT_SECONDS = 86_400
# A change to any of these outdates a built site. A new migration does not: it is applied before each run.
_DECIDE_THE_CONTENT = {"small": [small], "large": [large, prose, zipf], "huge": [large, prose, zipf]}
_READ_BYTES = 1 << 22


def provide(size: Size, data: Path | None, scratch: Path) -> Path:
    """The folder to run on. The huge site is too big to copy, so it is used where it was built."""
    if data and data.exists() and any(data.iterdir()):
        if not (data / TOKENS).exists():
            raise Problem(f"{data} has no {TOKENS} file, so it is no benchmark site. Name a new folder.")
    else:
        CACHE.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locks.held(CACHE / f"{size}.lock"):  # Another run may be building it.
            clean = _built(size)
            if size == "huge" and not data:
                data = clean
                _read_through(data)
            else:
                data = data or scratch / size
                say(f"Copying the {size} site to {data}.")
                shutil.copytree(clean, data, dirs_exist_ok=True)
                os.sync()  # Or the first rows would share the disk with this copy.
    data = data.absolute()
    if not data_folder.running_site(data):
        _upgrade(data)
    return data


def build_seconds(data: Path) -> float | None:
    file = data / BUILD_SECONDS
    return float(file.read_text()) if file.exists() else None


def _built(size: Size) -> Path:
    content = b"".join(Path(module.__file__).read_bytes() for module in _DECIDE_THE_CONTENT[size])
    digest = hashlib.sha256(content).hexdigest()[:12]
    clean = CACHE / f"{size}-{digest}"
    if not clean.exists() or time.time() - (clean / TOKENS).stat().st_mtime > KEPT_SECONDS:
        for outdated in CACHE.glob(f"{size}-*"):
            shutil.rmtree(outdated)
        say(f"Building the {size} site in {clean}.")
        partial, began = CACHE / f"{size}-partial", time.monotonic()
        partial.mkdir(mode=0o700)
        command = sites.hubbub("demo", "--size", size, "--tokens", partial / TOKENS, "--data", partial)
        if subprocess.run(command, env=ENVIRONMENT, stdout=sys.stderr).returncode:
            raise Problem(f"The {size} site could not be built. The reason is above.")
        (partial / BUILD_SECONDS).write_text(f"{time.monotonic() - began:.0f}")
        partial.rename(clean)
    return clean


def _upgrade(data: Path) -> None:
    """Without the safety copy that `serve` would take: this site can be built again."""
    with running_servers(sites.settings_for(data)) as servers:
        asyncio.run(migrate(servers.settings.database_url))


def _read_through(data: Path) -> None:
    """Brings the tables into the system's file cache, as far as they fit. A copy's are there already."""
    say(f"Reading {data} into the file cache.")
    buffer = bytearray(_READ_BYTES)
    for path in data.glob("servers/postgres/cluster/base/*/*"):
        with path.open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass
