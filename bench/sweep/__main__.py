"""Time every route and command, cold and warm, on the small and the large site."""

import random
import re
import tempfile
import time
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from cyclopts import App, Parameter

from bench import samples, sites
from bench.program import run_program
from bench.sites import say
from bench.sweep import awkward, cases, commands, findings, scene, timing
from bench.sweep.findings import Clock, Finding
from hubbub.core.errors import Problem
from hubbub.runtime.webapp import create_app

Switch = Annotated[bool, Parameter(negative=())]
app = App(name="python -m bench.sweep", help=__doc__, version_flags=())


@app.default
def main(
    *,
    only: str = "",
    size: Literal["small", "large"] | None = None,
    slow: Switch = False,
    untimed: Switch = False,
    seed: int | None = None,
    by: Clock = "time",
    slowest: int = 15,
    save: Path | None = None,
    data: Path | None = None,
) -> int:
    """Exits with 1 if a route is over a limit, or if a route or a command fails.

    Args:
        only: A regular expression. Only what it finds runs: "feed.*heavy", "^hubbub".
        size: One site, instead of both.
        slow: Also back up, restore, check and rebuild the large site.
        untimed: Only call each route once, to see that the sweep knows how.
        seed: Draw the inputs of an earlier sweep, instead of new ones.
        by: What is held against the limits. On a busy machine, cpu tells slow routes from noise.
        slowest: How many routes to list. All that are over a limit are listed.
        save: Write every timing to this file, as JSON.
        data: Keep the site of --size in this folder, or use the one there. Nothing that would spoil it runs.
    """
    if data and not size:
        raise Problem("--data holds one site. Say which with --size.")
    try:
        wanted = re.compile(only)
    except re.error as error:
        raise Problem(f"--only is no regular expression: {error}.") from None
    web_app, began = create_app(), time.monotonic()
    served = cases.served_by(web_app.app)
    unknown = cases.unknown_among(served) + commands.unknown()
    seed = random.randrange(10_000) if seed is None else seed
    print(f"{len(served)} routes, with --seed {seed}.", flush=True)
    found: list[Finding] = []
    for each in [size] if size else ["small", "large"]:
        is_large = each == "large"
        chosen = [case for case in cases.cases(awkward=is_large) if wanted.search(str(case))]
        chosen = [case for case in chosen if not (data and "last" in case.route.notes)]
        with (
            tempfile.TemporaryDirectory(prefix="hubbub-sweep-") as scratch,
            sites.running(samples.provide(each, data, Path(scratch)), workers=1) as site,
            scene.opened(site, seed) as opened,
        ):
            here = []
            if not untimed:
                say(f"Timing the commands on the {each} site, at {time.monotonic() - began:.0f} s.")
                here += commands.time_commands(opened, each, wanted, slow=slow or not is_large)
            if is_large and chosen:
                awkward.add(opened)
            say(f"Calling the routes, at {time.monotonic() - began:.0f} s.")
            if untimed:
                here += timing.try_routes(opened, web_app, each, chosen)
            else:
                here += timing.time_routes(opened, web_app, each, chosen, by)
        print(f"\n{findings.report(here, each, by, 0 if untimed else slowest)}", flush=True)
        found += here
        if save:
            save.write_bytes(msgspec.json.format(msgspec.json.encode(found)))
    say(f"\nThat took {time.monotonic() - began:.0f} s.")
    if unknown:
        raise Problem(f"The sweep cannot call these. Add them in bench/sweep/: {', '.join(unknown)}")
    if not found:
        raise Problem(f"Nothing matches {only}.")
    return int(any(each.fault or each.is_over(by) for each in found))


if __name__ == "__main__":
    run_program(app)
