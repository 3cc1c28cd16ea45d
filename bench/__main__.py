"""Measure Hubbub on the large sample site, and print the results as Markdown."""

import signal
import sys
import tempfile
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter, validators

from bench import importing, latencies, sites, starts, table, workloads, wrk
from bench.client import HOST
from bench.sites import say
from bench.table import Figure
from bench.traffic import Traffic
from bench.workloads import WORKLOADS, WRITE_SECONDS, Workload
from hubbub.cli._options import DEFAULT_WORKERS, Workers
from hubbub.core.errors import Problem
from hubbub.runtime import data_folder, machine

LATENCIES = {"beside": latencies.listing_beside_thread, "visible": latencies.vote_to_visible}
NAMES = [*(workload.name for workload in WORKLOADS), *LATENCIES, "start", "import"]
FLOOR = Workload("floor", "The floor", None, lambda _: [])

app = App(name="python -m bench", help=__doc__, version_flags=())


@app.default
def main(
    *,
    only: str = "",
    skip: str = "",
    seconds: Annotated[int, Parameter(validator=validators.Number(gte=1))] = WRITE_SECONDS,
    data: Path | None = None,
    serve: Annotated[bool, Parameter(negative=())] = False,
    workers: Workers = DEFAULT_WORKERS,
) -> int:
    """Exits with 1 if a row fails its own checks.

    Args:
        only: Rows to run, with commas between. A part of a name picks every row that has it: thread,votes-one.
        skip: Rows to leave out, named the same way: gzip,html.
        seconds: The longest that a row runs.
        data: Keep the site in this folder, and use the one that is there, running or not.
        serve: Run the site until Ctrl-C and measure nothing, so that other runs can use it.
    """
    wrk.find()
    names = [name for name in (_named(only) if only else NAMES) if name not in _named(skip)]
    with tempfile.TemporaryDirectory(prefix="hubbub-bench-") as temporary:
        scratch = Path(temporary)
        data = (data or scratch / "site").absolute()
        if serve or names != ["import"]:
            _provide(data)
        if serve:
            with sites.running(data, workers) as site:
                say(f"Serving at http://{HOST}:{site.port}. Measure it with --data {data}")
                signal.pause()
        print(
            f"{machine.cores()} cores, {workers} web processes, {wrk.CONNECTIONS} connections. {table.CPU_NOTE}"
        )
        if seconds < WRITE_SECONDS:
            print(f"Rows were cut to {seconds} s, so these figures are only a guide.")
        return int(not _run(names, data, scratch, workers, seconds))


def _named(parts: str) -> list[str]:
    wanted = [part.strip().lower() for part in parts.split(",") if part.strip()]
    picked = {
        part: [name for name in NAMES if set(part.split("-")) <= set(name.split("-"))] for part in wanted
    }
    if unknown := [part for part, names in picked.items() if not names]:
        raise Problem(f"No row is named {', '.join(unknown)}. The rows are {', '.join(NAMES)}.")
    return [name for name in NAMES if any(name in names for names in picked.values())]


def _provide(data: Path) -> None:
    if not data.exists() or not any(data.iterdir()):
        sites.copy_of_large_site(data)
    elif not (data / sites.TOKENS).exists():
        raise Problem(f"{data} has no {sites.TOKENS} file, so it is no benchmark site. Name a new folder.")


def _run(names: list[str], data: Path, scratch: Path, workers: int, seconds: int) -> bool:
    """Returns whether every row counts."""
    figures: list[Figure] = []
    all_count = True
    if "start" in names and data_folder.running_site(data):
        say("Leaving out `start`, which would have to stop the running site.")
    elif "start" in names:
        figures += starts.measure(data, workers)
    chosen = [workload for workload in WORKLOADS if workload.name in names]
    if chosen:
        floor = workloads.floor(workers, seconds, scratch)
        all_count = not floor.faults
        print(
            f"\n{table.heading(table.RATES)}\n{table.rate_line(FLOOR, floor, floor.outcome.rate)}", flush=True
        )
    if chosen or LATENCIES.keys() & names:
        with sites.running(data, workers) as site:
            traffic = Traffic(site)
            for workload in chosen:
                measured = workloads.run(site, traffic, workload, seconds)
                all_count &= not (measured and measured.faults)
                print(table.rate_line(workload, measured, floor.outcome.rate), flush=True)
            for name, measure in LATENCIES.items():
                if name in names:
                    figures += measure(site, traffic, seconds)
    if "import" in names:
        figures += importing.measure(scratch, seconds)
    if figures:
        print(f"\n{table.heading(table.FIGURES)}", *map(table.figure_line, figures), sep="\n")
    return all_count and not any(figure.faults for figure in figures)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app()
    except Problem as problem:
        sys.exit(f"bench: {problem}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
