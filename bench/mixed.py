"""A load shaped like Reddit's, at a fixed rate of arrival."""

from bench.latencies import VISIBLE_TARGET, Watch
from bench.measure import measure
from bench.results import Figure
from bench.sites import Site
from bench.traffic import Traffic
from bench.workloads import READ_LIMITS, VOTE_LIMITS, WRITE_SECONDS
from bench.wrk import Arrivals

RATE = 650  # Requests a second.
WARM_UP_SECONDS = 10
READS_A_WRITE = 12
VOTES_SHARE = 0.96  # Of writes.
ON_POSTS_SHARE = 0.3  # Of votes.
POSTS_SHARE = 0.15  # Of the other writes.
LOGGED_OUT_SHARE = 0.6  # Of reads.
# How reads are shared out. Each is as likely to be the API's as the website's.
VISITORS = {"thread": 45, "listing": 35, "front": 20}
MEMBERS = {"thread": 45, "listing": 25, "front": 20, "best": 5, "following": 5}


def mixed_load(site: Site, traffic: Traffic, longest: int, rate: int = RATE) -> list[Figure]:
    seconds = min(WRITE_SECONDS, longest)
    writes = rate // (READS_A_WRITE + 1)
    others = max(round(writes * (1 - VOTES_SHARE)), 2)
    posts = max(round(others * POSTS_SHARE), 1)
    reads, votes, comments = rate - writes, writes - others, others - posts
    by_visitors = round(reads * seconds * LOGGED_OUT_SHARE)
    pages = traffic.skewed_reads(VISITORS, by_visitors, logged_in=False)
    pages += traffic.skewed_reads(MEMBERS, reads * seconds - by_visitors, logged_in=True)
    beside = [
        Arrivals(site.port, traffic.popular_votes(votes * seconds, ON_POSTS_SHARE), ordered=True, rate=votes),
        Arrivals(site.port, traffic.new_comments(comments * seconds), ordered=True, rate=comments),
        Arrivals(site.port, traffic.new_posts(posts * seconds), ordered=True, rate=posts),
    ]
    watch = Watch(site, seconds)
    load = Arrivals(site.port, pages, rate=reads)
    found = measure(
        site, load, seconds, beside=beside, warm_up=min(WARM_UP_SECONDS, longest), meanwhile=watch
    )
    figures = []
    for what, each, outcome, limits in (
        ("reads", reads, found.outcome, READ_LIMITS),
        ("votes", votes, found.beside[0], VOTE_LIMITS),
        ("comments", comments, found.beside[1], READ_LIMITS),
    ):
        figures.append(
            Figure(
                f"mixed-{what}",
                f"Mixed load of {rate:,} a second: {what}, {each:,} a second",
                outcome.p99,
                f"p50 {outcome.p50:.1f} ms, p99 {outcome.p99:.0f} ms",
                ", ".join(f"{name} {limit} ms" for name, limit in limits.items()),
                all(getattr(outcome, name) < limit for name, limit in limits.items()),
                found.faults,
            )
        )
    cores = (found.cpu.total() - found.cpu["wrk"]) / seconds
    title = f"Mixed load of {rate:,} a second: vote to visible score and order"
    shown = f"{watch.summary}, with the site on {cores:.2f} cores"
    is_met, faults = watch.p99 < VISIBLE_TARGET, found.faults + watch.faults
    return [
        *figures,
        Figure("mixed-visible", title, watch.p99, shown, f"{VISIBLE_TARGET} s", is_met, faults),
    ]
