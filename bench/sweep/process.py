"""A web process that has served nothing yet, and what each request to it costs."""

import asyncio
import http.client
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import uvloop
from granian.constants import Interfaces
from granian.server.embed.asyncio import Server
from litestar.types import ASGIApp

from bench import sites
from bench.client import HOST, send
from bench.sweep.scene import ROLE, Scene
from bench.sweep.wire import Message, fault_in
from hubbub.core.errors import Problem
from hubbub.infra import logs
from hubbub.runtime.processes import die_with

START_SECONDS = 30
PATIENCE_SECONDS = 180


class Cost(NamedTuple):
    ms: float
    cpu_ms: float  # Of the web process and of PostgreSQL's processes for it. Other programs hardly move it.

    def __str__(self) -> str:
        return f"{self.ms:,.0f} ms, and {self.cpu_ms:,.0f} of CPU"


class Refused(Exception):
    """The answer was no success, so its time says nothing."""


class WebProcess:
    def __init__(self, scene: Scene, pid: int, port: int) -> None:
        self._scene = scene
        self._pid = pid
        self._port = port

    def time(self, message: Message, *, is_missing: bool = False) -> Cost:
        before, began = self._cpu_ns(), time.perf_counter()
        try:
            answer = send(self._port, message, PATIENCE_SECONDS)
        except (OSError, http.client.HTTPException) as error:
            raise Refused(f"no answer ({type(error).__name__})") from None
        seconds = time.perf_counter() - began
        if (fault := fault_in(answer, message)) and not (is_missing and answer.status == 404):
            raise Refused(fault)
        spent = sum(ns - before.get(task, 0) for task, ns in self._cpu_ns().items())
        return Cost(seconds * 1000, spent / 1e6)

    def _cpu_ns(self) -> dict[str, int]:
        """By thread."""
        backends = self._scene.sql("SELECT pid FROM pg_stat_activity WHERE usename = $1", ROLE)
        found = {}
        for pid in (self._pid, *(row[0] for row in backends)):
            with suppress(OSError):
                for task in os.listdir(f"/proc/{pid}/task"):
                    found[task] = int(Path(f"/proc/{pid}/task/{task}/schedstat").read_text().split()[0])
        return found


@contextmanager
def new_process(scene: Scene, app: ASGIApp) -> Iterator[WebProcess]:
    """A fork of this one, which saves importing and building the application a thousand times.

    `app` has never been started here, so the fork has no connection, prepared statement or cache.
    """
    port, parent = sites.free_port(), os.getpid()
    if not (pid := os.fork()):
        try:
            die_with(parent)
            _serve(scene, app, port)
        finally:
            os._exit(1)
    try:
        _wait_until_ready(port)
        yield WebProcess(scene, pid, port)
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def _serve(scene: Scene, app: ASGIApp, port: int) -> None:
    log = os.open(scene.site.data / "sweep.log", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    for stream in (1, 2):
        os.dup2(log, stream)
    os.environ.clear()
    os.environ.update(scene.environment)
    logs.configure("web", "warning")
    server = Server(app, HOST, port, interface=Interfaces.ASGI, websockets=False, log_enabled=False)
    asyncio.Runner(loop_factory=uvloop.new_event_loop).run(server.serve())


def _wait_until_ready(port: int) -> None:
    """The health check touches neither store."""
    deadline = time.monotonic() + START_SECONDS
    while not sites.answers(port, "/healthz"):
        if time.monotonic() > deadline:
            raise Problem("A web process did not start. See sweep.log in the site's folder.")
        time.sleep(0.003)
