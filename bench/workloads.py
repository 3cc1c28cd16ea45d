"""The rows of the first table, in the order they run: those that change the site come last."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from bench import usage
from bench.client import Request
from bench.measure import Measured, measure
from bench.results import Rate
from bench.sites import Site
from bench.traffic import Traffic
from bench.wrk import Load

READ_SECONDS, WRITE_SECONDS = 10, 60
# Compressed pages have no target, and a shorter look at them keeps the whole run short.
COMPRESSED_SECONDS = 3
THREAD_COMMENTS, THREAD_VOTES = 50, 300  # A second.
READ_LIMITS, VOTE_LIMITS = {"p50": 100, "p99": 300}, {"p99": 100}  # Milliseconds.


class Workload(NamedTuple):
    name: str
    title: str
    target: float | None  # Times the floor.
    requests: Callable[[Traffic], list[Request]]
    seconds: int = READ_SECONDS
    warm_up: int = 0
    ordered: bool = False
    compressed: bool = False
    is_live_thread: bool = False
    limits: dict[str, float] = {}
    twin: str | None = None  # An earlier row, half of whose rate is this one's target.

    @property
    def writes(self) -> bool:
        return self.ordered or self.is_live_thread

    def result(self, measured: Measured, floor: float) -> Rate:
        outcome, answered = measured.outcome, max(measured.outcome.answered, 1)
        return Rate(
            self.name,
            self.title,
            outcome.rate,
            outcome.rate / max(floor, 1),
            outcome.p50,
            outcome.p99,
            outcome.bytes / answered,
            {kind: measured.cpu[kind] / answered * 1e6 for kind in usage.KINDS},
            self.target,
            self.limits,
            self.twin,
            measured.faults,
        )


def _pages(
    name: str, title: str, target: float, requests: Callable[..., list[Request]], **options: int
) -> Iterator[Workload]:
    for form in ("JSON", "HTML"):
        of_form = partial(requests, html=form == "HTML")
        plain = Workload(
            f"{name}-{form.lower()}", f"{title}, {form}", target, of_form, warm_up=1, limits=READ_LIMITS
        )
        plain = plain._replace(**options)
        if form == "HTML":
            plain = plain._replace(
                warm_up=min(plain.warm_up, 1)
            )  # What lies beneath the page is warm by now.
        yield plain
        yield plain._replace(
            name=f"{plain.name}-gzip",
            title=f"{plain.title}, compressed",
            target=None,
            limits={},
            seconds=COMPRESSED_SECONDS,
            warm_up=int(plain.is_live_thread),  # The writes beside it cannot keep pace with a cold start.
            compressed=True,
        )


_write = partial(Workload, seconds=WRITE_SECONDS, ordered=True)
FLOOR = Workload("floor", "The floor", None, lambda _: [])
_LIVE_THREAD = list(
    _pages("thread", "Big thread, live", 0.27, Traffic.big_thread, seconds=WRITE_SECONDS, is_live_thread=True)
)
WORKLOADS = [
    *_pages("visitor", "Hot listing, logged out", 1.0, Traffic.listing_for_visitors),
    *_pages("member", "Hot listing, logged in", 0.35, Traffic.listing, warm_up=5),
    Workload(
        "reddit-listing",
        "Hot listing, Reddit's API",
        None,
        Traffic.bots_listing,
        warm_up=1,
        twin="member-json",
    ),
    *_pages("home", "Home feed", 0.15, Traffic.home, warm_up=5),
    *_pages("following", "Following feed", 0.10, Traffic.following, warm_up=15),
    *_pages("best", "Best feed, freshly ranked", 0.03, Traffic.best, warm_up=3),
    *_pages("tail", "Long tail", 0.04, Traffic.long_tail),
    *_pages("search", "Search, a random word", 0.01, Traffic.search),
    Workload(
        "still-json", "Big thread, no writes, JSON", None, partial(Traffic.big_thread, html=False), warm_up=1
    ),
    Workload(
        "reddit-tree",
        "Big thread, no writes, Reddit's API",
        None,
        Traffic.bots_thread,
        warm_up=1,
        twin="still-json",
    ),
    _LIVE_THREAD[0],
    # Next to its twin, since each of these rows leaves the thread longer.
    Workload(
        "reddit-live",
        "Big thread, live, Reddit's API",
        None,
        Traffic.bots_thread,
        seconds=WRITE_SECONDS,
        warm_up=1,
        is_live_thread=True,
        twin="thread-json",
    ),
    *_LIVE_THREAD[1:],
    _write("votes-spread", "Votes, spread", 0.28, Traffic.spread_votes, limits=VOTE_LIMITS),
    _write("reddit-votes", "Votes, spread, Reddit's API", None, Traffic.bots_votes, twin="votes-spread"),
    _write("votes-one", "Votes, all on one post", 0.28, Traffic.votes_on_one_post, limits=VOTE_LIMITS),
    _write("comments", "New comments", 0.04, Traffic.new_comments),
    _write("posts", "New posts", 0.04, Traffic.new_posts),
]


def run(site: Site, traffic: Traffic, workload: Workload, longest: int, warm_up_times: int = 1) -> Measured:
    requests = workload.requests(traffic)
    if workload.compressed:
        requests = [request._replace(compressed=True) for request in requests]
    beside = []
    if workload.is_live_thread:
        beside = [
            Load(site.port, traffic.comments_in_big_thread(), ordered=True, rate=THREAD_COMMENTS),
            Load(site.port, traffic.votes_in_big_thread(), ordered=True, rate=THREAD_VOTES),
        ]
    load = Load(site.port, requests, ordered=workload.ordered)
    seconds, warm_up = min(workload.seconds, longest), min(workload.warm_up, longest) * warm_up_times
    return measure(site, load, seconds, beside=beside, warm_up=warm_up)
