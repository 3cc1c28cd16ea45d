"""Installs the servers from a conda channel. It runs as a process of its own, because the solver is large."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve

from hubbub.infra.logs import hide_passwords


async def download(channel: str, prefix: Path, packages: list[str]) -> None:
    downloads = prefix.with_name("downloads")
    gateway = Gateway(cache_dir=downloads / "index", show_progress=True)
    records = await solve([channel], packages, gateway=gateway, virtual_packages=VirtualPackage.detect())
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"Downloading {len(records)} packages, {megabytes:.0f} MB.", file=sys.stderr, flush=True)
    await install(records, prefix, cache_dir=downloads / "packages", show_progress=True)
    shutil.rmtree(downloads)


if __name__ == "__main__":
    status = 0
    try:
        asyncio.run(download(sys.argv[1], Path(sys.argv[2]), sys.argv[3:]))
    except Exception as error:  # The library's errors share no base class.
        print(hide_passwords(" ".join(str(error).split())), flush=True)
        status = 1
    # The library's threads may still be running, and can crash an interpreter that is shutting down.
    os._exit(status)
