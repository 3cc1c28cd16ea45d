"""Measure the large site behind Varnish, with deploy/hubbub.vcl and one web process in each pool.

Run it as `python -m bench.cdn`. It needs wrk, varnish and varnish-modules.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from cyclopts import App

from bench import samples, sites, table
from bench.client import HOST, Request, send
from bench.traffic import Traffic
from bench.wrk import Arrivals, Load
from hubbub.runtime import processes
from hubbub.runtime.servers import running_servers
from tests.cluster.varnish import Varnish, program
from tests.support.installing import Missing

READS_A_SECOND = 4000
MOST_FETCHES_A_SECOND = 2
REMOVAL_SECONDS = 5
REMOVALS = 3
WARM_UP_SECONDS = 3
LISTINGS_A_SECOND = 200
LISTING_P99_MS = 300
POOLS = ("threads", "listings", "writes")

app = App(name="python -m bench.cdn", help=__doc__, version_flags=())


class Figure(NamedTuple):
    what: str
    measured: str
    target: str
    is_met: bool
    faults: list[str]


@app.default
def main(*, seconds: int = 15) -> int:
    """Exits with 1 if a target is missed.

    Parameters
    ----------
    seconds
        How long each of the three loads lasts.
    """
    try:
        program("varnishd")
    except Missing as missing:
        sys.exit(str(missing))
    with _behind_varnish() as (site, varnish):
        traffic = Traffic(site)
        print(table.heading(("What", "Measured", "Target", "Result")))
        all_met = True
        for measure in (_hot_thread, _removal, _flood):
            figure = measure(site, varnish, traffic, seconds)
            result = "; ".join(figure.faults) or ("met" if figure.is_met else "missed")
            print(table.line((*figure[:3], result)), flush=True)
            all_met &= result == "met"
    return int(not all_met)


@contextmanager
def _behind_varnish() -> Iterator[tuple[sites.Site, Varnish]]:
    """The worker is given no purge address, so a removal has only the lifetimes to rely on."""
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hubbub-cdn-")))
        scratch.chmod(0o711)  # Under root, PostgreSQL runs as another user.
        data, pools = samples.provide("large", None, scratch), {}
        stack.enter_context(running_servers(sites.settings_for(data)))
        for pool in POOLS:
            port = sites.free_port()
            command = sites.hubbub("web", "--data", data, "--port", port, "--workers", 1)
            pid = stack.enter_context(sites.serving(command, port, "/v1/feed/all", scratch / f"{pool}.log"))
            pools[pool] = [f"http://{HOST}:{port}"]
        worker = subprocess.Popen(
            sites.hubbub("worker", "--data", data), env=sites.ENVIRONMENT, stdout=sys.stderr
        )
        stack.callback(processes.end, worker, sites.STOP_SECONDS)
        varnish = stack.enter_context(Varnish(scratch / "varnish", **pools))
        yield sites.Site(data, varnish.port, pid), varnish


def _visitors_read(traffic: Traffic) -> Request:
    return traffic.big_thread(html=False)[0]._replace(token=None, compressed=True)


def _hot_thread(site: sites.Site, varnish: Varnish, traffic: Traffic, seconds: int) -> Figure:
    read = _visitors_read(traffic)
    with Load(site.port, [read], rate=READS_A_SECOND) as load:
        send(site.port, read)  # The first read builds the thread's index.
        load.start(WARM_UP_SECONDS)
        load.outcome()
        before = varnish.requests_to("threads")
        load.start(seconds)
        outcome = load.outcome()
    fetches = (varnish.requests_to("threads") - before) / outcome.seconds
    return Figure(
        f"Origin requests for {outcome.rate:,.0f} logged-out reads a second of one thread",
        f"{fetches:.2f} a second (reads: p99 {outcome.p99:.0f} ms)",
        f"{MOST_FETCHES_A_SECOND} a second",
        0 < fetches <= MOST_FETCHES_A_SECOND,
        outcome.faults + _short_of(READS_A_SECOND, outcome.rate),
    )


def _removal(site: sites.Site, _: Varnish, traffic: Traffic, seconds: int) -> Figure:
    read, admin = _visitors_read(traffic), site.tokens[0]
    name = send(site.port, Request("/v1/me", admin)).json()["username"]
    promote = sites.hubbub("admin", "promote", name, "--data", site.data)
    subprocess.run(promote, env=sites.ENVIRONMENT, stdout=subprocess.DEVNULL, check=True)

    def shown() -> list[str]:
        return [each["id"] for each in send(site.port, read).json()["comments"] if each["state"] == "visible"]

    waits: list[float] = []
    with Load(site.port, [read], rate=READS_A_SECOND) as load:
        load.start(seconds)
        while len(waits) < REMOVALS and not load.ends_within(0.3):
            comment = shown()[0]
            began = time.monotonic()
            removal = Request(f"/v1/mod/things/{comment}/remove", admin, "POST", {"reason": "Timed"})
            if (status := send(site.port, removal).status) >= 300:
                raise RuntimeError(f"The removal was answered with {status}.")
            while comment in shown() and time.monotonic() - began < 2 * REMOVAL_SECONDS:
                time.sleep(0.05)
            waits.append(time.monotonic() - began)
        outcome = load.outcome()
    return Figure(
        f"A removal under {outcome.rate:,.0f} reads a second, with no purge",
        f"{max(waits):.1f} s, the slowest of {len(waits)}",
        f"{REMOVAL_SECONDS} s",
        max(waits) <= REMOVAL_SECONDS,
        outcome.faults + _short_of(READS_A_SECOND, outcome.rate),
    )


def _flood(site: sites.Site, _: Varnish, traffic: Traffic, seconds: int) -> Figure:
    """Both loads are logged in, so Varnish answers none of it. Each thread read has a new address, and is built."""
    reads = traffic.big_thread(html=False)
    flood = [read._replace(path=f"{read.path}?n={n}") for n, read in enumerate(reads)]
    listings = traffic.listing(html=False)
    send(site.port, listings[0]).json()
    with (
        Load(site.port, flood, ordered=True) as threads,
        Arrivals(site.port, listings, rate=LISTINGS_A_SECOND) as beside,
    ):
        threads.start(seconds + 2)
        time.sleep(1)
        beside.start(seconds)
        listed, flooded = beside.outcome(), threads.outcome()
    return Figure(
        f"Listings while the thread pool is flooded ({flooded.rate:,.0f} a second, p99 {flooded.p99:,.0f} ms)",
        f"p99 {listed.p99:.0f} ms",
        f"{LISTING_P99_MS} ms",
        listed.p99 < LISTING_P99_MS,
        listed.faults
        + _short_of(LISTINGS_A_SECOND, listed.rate)
        + ([] if flooded.answered else ["no flood"]),
    )


def _short_of(wanted: int, rate: float) -> list[str]:
    return [f"the load reached only {rate / wanted:.0%} of its rate"] if rate < 0.9 * wanted else []


if __name__ == "__main__":
    app()
