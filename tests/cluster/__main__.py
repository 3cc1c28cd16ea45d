"""`make cluster`: a site on every part, on this machine, until Ctrl-C."""

import argparse
import asyncio
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from hubbub.features.accounts.admins import setup_path
from hubbub.infra.stores import open_stores
from tests.cluster.parts import listens
from tests.cluster.rig import Cluster
from tests.support.installing import Missing


async def _setup_path(settings):
    async with open_stores(settings) as stores:
        return await setup_path(stores)


def run(folder, port, demo):
    print(f"Starting. The first run downloads the parts. Their logs are in {folder}.", flush=True)
    with Cluster(folder, port) as cluster:
        if demo:
            print(cluster.cli("demo"), end="")
        print(
            "\nIts settings:", *(f"{name}={value}" for name, value in cluster.stores.env.items()), sep="\n  "
        )
        print(f"\nHubbub is at {cluster.url}")
        if path := asyncio.run(_setup_path(cluster.settings)):
            print(f"Make the first admin at {cluster.url}{path}")
        print("Press Ctrl-C to stop. The site is then thrown away.", flush=True)
        signal.pause()


def main():
    parser = argparse.ArgumentParser(prog="make cluster ARGS=", description=__doc__)
    parser.add_argument("--port", type=int, help="Varnish's; by default a free one")
    parser.add_argument("--demo", action="store_true", help="add sample content")
    options = parser.parse_args()
    if options.port and listens(options.port):
        sys.exit(f"Port {options.port} is taken. Choose another with --port.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), tempfile.TemporaryDirectory(prefix="hubbub-cluster-") as folder:
            run(Path(folder), options.port, options.demo)
    except Missing as error:
        sys.exit(str(error))


main()
