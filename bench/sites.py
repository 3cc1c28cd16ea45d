"""Runs the site under test."""

import asyncio
import http.client
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import asyncpg

from bench.client import HOST, Request, send
from hubbub.core.errors import Problem
from hubbub.infra.settings import Settings
from hubbub.runtime import data_folder, processes
from hubbub.runtime.embedded.postgres import Postgres

TOKENS = "tokens"
START_SECONDS = 300
STOP_SECONDS = 120
# These say where the servers' programs come from. Any other setting could point at a real site.
_INHERITED = ("HUBBUB_CACHE", "HUBBUB_CONDA_CHANNEL")
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith("HUBBUB_") or k in _INHERITED} | {
    "HUBBUB_RATE_LIMITS": "off",
    "HUBBUB_VOTE_CHECKS": "observe",
}
CACHE = Settings.from_env(ENVIRONMENT).cache / "bench"


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def settings_for(data: Path) -> Settings:
    return Settings.from_env(ENVIRONMENT | {"HUBBUB_DATA": str(data)})


def hubbub(*arguments: object) -> list[str]:
    """The command line for one that ends with the benchmark, even if that is killed."""
    return processes.python_module("hubbub.runtime.parts", str(os.getpid()), "command", *map(str, arguments))


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command: list[str], port: int, first_page: str, log: Path) -> Iterator[int]:
    """Gives the server's process id once it has answered."""
    with log.open("ab") as output:
        process = subprocess.Popen(command, env=ENVIRONMENT, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + START_SECONDS
        while not answers(port, first_page):
            if process.poll() is not None or time.monotonic() > deadline:
                raise Problem(f"The server did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.02)
        yield process.pid
    finally:
        processes.end(process, STOP_SECONDS)


def answers(port: int, path: str) -> bool:
    with suppress(OSError, http.client.HTTPException):
        return send(port, Request(path)).status == 200
    return False


class Site:
    """A running site."""

    def __init__(self, data: Path, port: int, pid: int) -> None:
        self.data = data
        self.port = port
        self.pid = pid
        self.tokens = (data / TOKENS).read_text().split()
        self.database_url = Postgres(settings_for(data)).url

    def sql(self, query: str, *args: object) -> list[Any]:
        async def fetch() -> list[Any]:
            conn = await asyncpg.connect(self.database_url, server_settings={"work_mem": "256MB"})
            try:
                return await conn.fetch(query, *args)
            finally:
                await conn.close()

        return asyncio.run(fetch())

    def value(self, query: str, *args: object) -> Any:
        return self.sql(query, *args)[0][0]


@contextmanager
def running(data: Path, workers: int, port: int | None = None) -> Iterator[Site]:
    """The site that is serving `data` already, or else one that runs for this block."""
    if found := data_folder.running_site(data):
        yield Site(data, urlsplit(found.address).port or 80, found.pid)
        return
    port = port or free_port()
    command = hubbub("serve", "--data", data, "--port", port, "--workers", workers)
    with serving(command, port, "/v1/feed/all", data / "serve.log") as pid:
        yield Site(data, port, pid)
