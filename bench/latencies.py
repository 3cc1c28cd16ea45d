"""How long one thing takes while the site is busy with another."""

import math
import random
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http import HTTPStatus
from itertools import chain

from bench import checks
from bench.client import Request, send
from bench.measure import measure
from bench.results import Figure
from bench.sites import Site
from bench.traffic import Traffic
from bench.wrk import Load

VOTE_RATE, VOTE_SECONDS, VISIBLE_TARGET = 3500, 20, 5
PROBES = 12
POLL_SECONDS = 0.1
GIVE_UP_SECONDS = 60
LISTING_RATE, LISTING_SECONDS, LISTING_TARGET = 200, 10, 100


class _Probe:
    """A community of two posts, whose order one voter turns over again and again."""

    def __init__(self, site: Site) -> None:
        self._send = partial(send, site.port)
        author, self._voter = random.sample(site.tokens, 2)
        name = f"probe_{secrets.token_hex(4)}"
        self._send(Request("/v1/communities", author, "POST", {"name": name})).json()
        self._path = f"/v1/communities/{name}/posts"
        post = Request(self._path, author, "POST", {"kind": "text", "title": "Probe"})
        self._post_id, _ = (self._send(post).json()["id"] for _ in range(2))

    def delays(self, until: float) -> list[float]:
        found, direction = [], 1
        while time.monotonic() < until:
            vote = Request(f"/v1/things/{self._post_id}/vote", self._voter, "PUT", {"direction": direction})
            if (answer := self._send(vote)).status == HTTPStatus.SERVICE_UNAVAILABLE:
                time.sleep(POLL_SECONDS)  # An overloaded site refuses the load too, which fails the row.
                continue
            answer.json()
            voted = time.monotonic()
            while not self._shows(direction) and time.monotonic() < voted + GIVE_UP_SECONDS:
                time.sleep(POLL_SECONDS)
            found.append(time.monotonic() - voted)
            direction = -direction
            time.sleep(random.random())  # Or every vote would come at one point of the caches' cycle.
        return found

    def _shows(self, direction: int) -> bool:
        answer = self._send(Request(f"{self._path}?sort=top"))
        posts = [] if answer.status == HTTPStatus.SERVICE_UNAVAILABLE else answer.json()["posts"]
        shown = [(post["id"], post["score"]) for post in posts]
        return len(shown) == 2 and shown[direction < 0] == (self._post_id, 1 + direction)


class Watch:
    """When called, votes on posts of its own for some seconds, and times how long each vote takes to show."""

    def __init__(self, site: Site, seconds: float) -> None:
        self._probes = [_Probe(site) for _ in range(PROBES)]
        self._seconds = seconds
        checks.drained(site)

    def __call__(self) -> int:
        until = time.monotonic() + self._seconds
        with ThreadPoolExecutor(PROBES) as pool:
            delays = sorted(chain(*pool.map(lambda probe: probe.delays(until), self._probes)))
        self.p99 = delays[math.ceil(len(delays) * 0.99) - 1] if delays else GIVE_UP_SECONDS
        self.summary = f"p99 {self.p99:.1f} s of {len(delays)} votes"
        # Too few of them would not show in a percentile.
        unseen = sum(delay >= GIVE_UP_SECONDS for delay in delays)
        self.faults = [f"{unseen} votes never showed"] if unseen else []
        return len(delays)


def vote_to_visible(site: Site, traffic: Traffic, longest: int) -> list[Figure]:
    seconds = min(VOTE_SECONDS, longest)
    load = Load(site.port, traffic.spread_votes(VOTE_RATE * seconds // 2), ordered=True, rate=VOTE_RATE)
    watch = Watch(site, seconds)  # After the load is drawn, or that would vote on its posts too.
    faults = measure(site, load, seconds, meanwhile=watch).faults + watch.faults
    title = f"Vote to visible score and order, at {VOTE_RATE:,} votes a second"
    is_met = watch.p99 < VISIBLE_TARGET
    return [Figure("visible", title, watch.p99, watch.summary, f"{VISIBLE_TARGET} s", is_met, faults)]


def listing_beside_thread(site: Site, traffic: Traffic, longest: int) -> list[Figure]:
    readers = traffic.big_thread(html=False)
    top = measure(site, Load(site.port, readers), min(3, longest), warm_up=1)
    half = max(round(top.outcome.rate / 2), 1)
    listing = Load(site.port, traffic.listing(html=False), rate=LISTING_RATE)
    beside = [Load(site.port, readers, rate=half)]
    found = measure(site, listing, min(LISTING_SECONDS, longest), beside=beside, warm_up=1)
    p99 = found.outcome.p99
    title = f"Listing while the big thread is read at half its top rate ({half:,} a second)"
    return [
        Figure(
            "beside",
            title,
            p99,
            f"p99 {p99:.0f} ms",
            f"{LISTING_TARGET} ms",
            p99 < LISTING_TARGET,
            top.faults + found.faults,
        )
    ]
