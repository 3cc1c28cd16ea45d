"""Times each command. Every run is a new process; cold means that Valkey was emptied first."""

import importlib
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from cyclopts import App

from bench import importing, sites
from bench.sweep.findings import Finding
from bench.sweep.process import Cost, Refused
from bench.sweep.scene import PASSWORD, Scene
from hubbub import cli
from hubbub.runtime import processes

IMPORTED_RECORDS = 1000
START_SECONDS = 120
# They read or write the whole site. `import` and the others come after `check`, which wants the site as it was built.
SLOW = ("check", "rebuild", "backup", "restore")
ARGUMENTS = {
    "check": "",
    "rebuild": "--no-throttle",
    "backup": "{scratch}/site.zip",
    "restore": "{scratch}/site.zip --data {scratch}/new",
    "migrate": "",
    "read-only": "off",
    "dead-letters list": "",
    "dead-letters retry": "",
    "kafka recall": "",
    "kafka abandon": "--yes",
    "admin create": "{fresh}",
    "admin promote": "{member}",
    "admin reset-password": "{member}",
    "demo": "--if-empty",
    "import": "{posts} {comments}",
    # These run until they are stopped, and are timed until they are at work.
    "web": "--port {port} --workers 1",
    "worker": "",
    "serve": "--port {port} --workers 1 --data {scratch}/new",
}


def unknown() -> list[str]:
    """The commands that this module cannot run."""
    names = []
    for file in Path(cli.__file__).parent.glob("[!_]*.py"):
        name = file.stem.rstrip("_").replace("_", "-")
        command = importlib.import_module(f"{cli.__name__}.{file.stem}").command
        if isinstance(command, App):
            names += [f"{name} {each}" for each in command if not each.startswith("-")]
        else:
            names.append(name)
    return [f"hubbub {name}" for name in names if name not in ARGUMENTS]


def time_commands(scene: Scene, size: str, wanted: re.Pattern[str], *, slow: bool) -> Iterator[Finding]:
    with tempfile.TemporaryDirectory(prefix="hubbub-sweep-") as scratch:
        for name in ARGUMENTS:
            finding = Finding(size, f"hubbub {name}", is_command=True)
            if wanted.search(finding.what) and (slow or name not in SLOW):
                try:
                    scene.empty_valkey()
                    finding.cold = _time(scene, name, Path(scratch))
                    finding.warm = _time(scene, name, Path(scratch))
                except Refused as refused:
                    finding.fault = str(refused)
                yield finding


def _time(scene: Scene, name: str, scratch: Path) -> Cost:
    port, text = sites.free_port(), ARGUMENTS[name]
    values = {"scratch": scratch, "port": port, "fresh": scene.fresh_name(), "member": scene.spare().name}
    if name == "import":
        values["posts"], values["comments"] = importing.write_archive(scratch, IMPORTED_RECORDS)
    elif name == "backup":
        (scratch / "site.zip").unlink(missing_ok=True)
    elif name == "restore":
        shutil.rmtree(scratch / "new", ignore_errors=True)
    arguments = (text if "--data" in text else f"{text} --data {{data}}").split()
    command = sites.hubbub(
        *name.split(), *(each.format(data=scene.site.data, **values) for each in arguments)
    )
    at_work = {
        "web": lambda: sites.answers(port, "/v1/feed/all"),
        "serve": lambda: sites.answers(port, "/v1/feed/all"),
        "worker": _a_second_worker_connects(scene),
    }.get(name)
    return _run(command, scratch / "log", at_work)


def _a_second_worker_connects(scene: Scene) -> Callable[[], bool]:
    since = scene.value("SELECT clock_timestamp()")
    query = "SELECT true FROM pg_stat_activity WHERE backend_start > $1 AND query LIKE '%FROM outbox%'"
    return lambda: scene.value(f"{query} AND pid <> pg_backend_pid()", since)


def _run(command: list[str], log: Path, at_work: Callable[[], bool] | None) -> Cost:
    """The processor time is the command's own, without the servers'."""
    before, began = os.times(), time.perf_counter()
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, env=sites.ENVIRONMENT, stdin=subprocess.PIPE, stdout=output, stderr=output
        )
    try:
        if at_work:
            while not (worked := at_work()) and process.poll() is None:
                if time.perf_counter() > began + START_SECONDS:
                    break
                time.sleep(0.02)
        else:
            process.communicate(f"{PASSWORD}\n".encode())
            worked = process.returncode == 0
        seconds = time.perf_counter() - began
    finally:
        process.stdin.close()
        processes.end(process, sites.STOP_SECONDS)
    if not worked:
        raise Refused(" ".join(log.read_text().split())[-300:])
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(seconds * 1000, cpu * 1000)
