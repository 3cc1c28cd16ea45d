"""Measure Hubbub on a generated site, print the results as Markdown, and save them for `bench.report`."""

import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter, validators

from bench import gauge, importing, latencies, mixed, results, samples, sites, starts, table, workloads, wrk
from bench.client import HOST
from bench.program import run_program
from bench.results import Figure, Rate, Run
from bench.sites import say
from bench.traffic import Traffic
from bench.workloads import FLOOR, WORKLOADS, WRITE_SECONDS
from hubbub.cli._options import DEFAULT_WORKERS, Workers
from hubbub.core.errors import Problem
from hubbub.runtime import data_folder, machine

NAMES = [*(workload.name for workload in WORKLOADS), "mixed", "beside", "visible", "start", "import"]
# The huge site is used in place, so it takes only rows that leave it as it was.
HUGE_NAMES = [workload.name for workload in WORKLOADS if not (workload.writes or workload.compressed)]
RESULTS = sites.CACHE / "results"
BUILD_TARGET = 180
# The huge site has ten times as many readers, listings and feeds to load before its rates are steady.
WARM_UP_TIMES = {"large": 1, "huge": 10}

Count = Parameter(validator=validators.Number(gte=1))
app = App(name="python -m bench", help=__doc__, version_flags=())


@app.default
def main(
    *,
    only: str = "",
    skip: str = "",
    seconds: Annotated[int, Count] = WRITE_SECONDS,
    size: Literal["large", "huge"] = "large",
    readers: Annotated[int | None, Count] = None,
    rate: Annotated[int, Parameter(validator=validators.Number(gte=100))] = mixed.RATE,
    save: Path | None = None,
    data: Path | None = None,
    serve: Annotated[bool, Parameter(negative=())] = False,
    workers: Workers = DEFAULT_WORKERS,
) -> int:
    """Exits with 1 if a row fails its own checks.

    Args:
        only: Rows to run, with commas between. A part of a name picks every row that has it: thread,votes-one.
        skip: Rows to leave out, named the same way: gzip,html.
        seconds: The longest that a row runs.
        size: The huge site is ten times the large one. Only its plain, read-only rows run.
        readers: Log in as this many of the accounts, instead of all.
        rate: Requests a second in the mixed load.
        save: The file for the results. Its folder is searched for runs to set the huge site's against.
        data: Keep the site in this folder, and use the one that is there, running or not.
        serve: Run the site until Ctrl-C and measure nothing, so that other runs can use it.
    """
    wrk.find()
    known = HUGE_NAMES if size == "huge" else NAMES
    names = [name for name in (_named(only, known) if only else known) if name not in _named(skip, NAMES)]
    save = save or RESULTS / f"{time.strftime('%Y%m%d-%H%M%S')}-{size}.json"
    run, began = Run(size, machine.cores(), workers, seconds, readers), time.monotonic()
    with tempfile.TemporaryDirectory(prefix="hubbub-bench-") as temporary:
        scratch = Path(temporary)
        if serve or names != ["import"]:
            data = samples.provide(size, data, scratch)
        if serve:
            with sites.running(data, workers) as site:
                say(f"Serving at http://{HOST}:{site.port}. Measure it with --data {data}")
                signal.pause()
        print(f"{run.cores} cores, {workers} web processes, {wrk.CONNECTIONS} connections. {table.CPU_NOTE}")
        if seconds < WRITE_SECONDS:
            print(f"Rows were cut to {seconds} s, so these figures are only a guide.")
        for row in _rows(run, names, data, scratch, rate):
            if isinstance(row, Rate):
                if not run.rates:
                    print(f"\n{table.heading(table.RATES)}")
                run.rates.append(row)
                print(table.line(table.rate_cells(row, run)), flush=True)
            else:
                run.figures.append(row)
            run.save(save)  # A run that is stopped keeps the rows that it has.
    if run.figures:
        print(f"\n{table.figures(run)}")
    if size == "huge":
        _compare(run, save.parent)
    say(f"\nThat took {time.monotonic() - began:.0f} s. The results are in {save}.")
    return int(not run.counts)


def _named(parts: str, known: list[str]) -> list[str]:
    wanted = [part.strip().lower() for part in parts.split(",") if part.strip()]
    picked = {
        part: [name for name in known if set(part.split("-")) <= set(name.split("-"))] for part in wanted
    }
    if unknown := [part for part, names in picked.items() if not names]:
        raise Problem(f"No row is named {', '.join(unknown)}. The rows are {', '.join(known)}.")
    return [name for name in known if any(name in names for names in picked.values())]


def _rows(run: Run, names: list[str], data: Path | None, scratch: Path, rate: int) -> Iterator[Rate | Figure]:
    if data and (took := samples.build_seconds(data)):
        say(f"The {run.size} site took {took:.0f} s to build.")
        if run.size == "large":
            title = "Building the large site, search index included"
            yield Figure("build", title, took, f"{took:.0f} s", f"{BUILD_TARGET} s", took < BUILD_TARGET)
    if "start" in names and data_folder.running_site(data):
        say("Leaving out `start`, which would have to stop the running site.")
    elif "start" in names:
        yield from starts.measure(data, run.workers)
    if set(names) - {"start", "import"}:
        yield from _under_load(run, names, data, scratch, rate)
    if "import" in names:
        yield from importing.measure(scratch, run.longest)


def _under_load(run: Run, names: list[str], data: Path, scratch: Path, rate: int) -> Iterator[Rate | Figure]:
    chosen = [workload for workload in WORKLOADS if workload.name in names]
    with ExitStack() as stack:
        if chosen:
            floor = stack.enter_context(gauge.running(run.workers, run.longest, scratch))
            yield FLOOR.result(floor.alone(workloads.READ_SECONDS), floor.latest)
        site = stack.enter_context(sites.running(data, run.workers))
        traffic = Traffic(site, run.readers)

        def rates(*, writes: bool) -> Iterator[Rate]:
            for workload in chosen:
                if workload.writes == writes:
                    measured = workloads.run(site, traffic, workload, run.longest, WARM_UP_TIMES[run.size])
                    # Compressed rows have no target, and are over in a moment.
                    beside = floor.latest if workload.compressed else floor.since_last_look(site.pid)
                    yield workload.result(measured, beside)

        yield from rates(writes=False)
        # Its skew is that of the site's votes, which the rows of writes would change.
        if "mixed" in names:
            yield from mixed.mixed_load(site, traffic, run.longest, rate)
            if chosen:
                floor.since_last_look(site.pid)
        yield from rates(writes=True)
        if "beside" in names:
            yield from latencies.listing_beside_thread(site, traffic, run.longest)
        if "visible" in names:
            yield from latencies.vote_to_visible(site, traffic, run.longest)


def _compare(huge: Run, folder: Path) -> None:
    """Against the newest three whole runs on the large site."""
    found = []
    for file in sorted(folder.glob("*.json"), key=lambda file: file.stat().st_mtime):
        try:
            run = results.load(file)
        except Problem:
            continue  # The folder may hold other files.
        if (run.size, run.cores, run.workers, run.readers) == ("large", huge.cores, huge.workers, None):
            found += [run] * (run.longest >= min(huge.longest, workloads.READ_SECONDS) and bool(run.rates))
    if found:
        print(f"\n{table.growth(results.median_of(found[-3:]), huge)}")
    else:
        say(f"There is no run on the large site in {folder} to set this one against.")


if __name__ == "__main__":
    run_program(app)
