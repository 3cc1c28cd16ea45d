"""The whole site's metrics, for Prometheus. Any web process gives the same answer."""

import hmac
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from litestar import get
from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from hubbub.api.requests import ApiRequest
from hubbub.core.errors import Unavailable
from hubbub.infra.metrics import readings
from hubbub.infra.metrics.tally import BOUNDS
from hubbub.infra.postgres import Database
from hubbub.web.replies import PRIVATE, Reply, compressed_reply

_HEADERS = [(b"content-type", CONTENT_TYPE_PLAIN_0_0_4.encode()), PRIVATE]


class _Collected(NamedTuple):
    families: list[Metric]

    def collect(self) -> list[Metric]:
        return self.families


def _gauge(name: str, meaning: str, label: str, values: Iterable[tuple[str, float]]) -> Metric:
    family = GaugeMetricFamily(f"hubbub_{name}", meaning, labels=[label])
    for labelled, value in values:
        family.add_metric([labelled], value)
    return family


def _of_routes(routes: dict[tuple[str, str], readings.Route]) -> Iterator[Metric]:
    labels = ["method", "route"]
    counts = CounterMetricFamily("hubbub_requests", "Requests answered.", labels=[*labels, "status"])
    times = HistogramMetricFamily("hubbub_request_seconds", "Time taken to answer.", labels=labels)
    bounds = [*map(str, BOUNDS), "+Inf"]
    for names, route in routes.items():
        for status, count in route.statuses.items():
            counts.add_metric([*names, str(status)], count)
        times.add_metric(names, list(zip(bounds, accumulate(route.buckets), strict=True)), route.seconds)
    yield from (counts, times)


async def _from_database(db: Database) -> list[Metric]:
    queues, jobs, counters = await readings.queues(db), await readings.jobs(db), await readings.counters(db)
    finished = [(job.name, job.finished_at.timestamp()) for job in jobs if job.finished_at]
    return [
        *_of_routes(await readings.routes(db)),
        CounterMetricFamily(
            "hubbub_page_cache_requests", "Pages asked of the page cache.", counters.get("pages_asked", 0)
        ),
        CounterMetricFamily(
            "hubbub_page_cache_builds", "Pages that it had to build.", counters.get("pages_built", 0)
        ),
        _gauge(
            "queue_lag_seconds", "Age of the oldest due event.", "queue", [(q.name, q.lag) for q in queues]
        ),
        _gauge("queue_depth", "Events waiting.", "queue", [(q.name, q.depth) for q in queues]),
        _gauge("dead_letters", "Events parked.", "queue", [(q.name, q.dead_letters) for q in queues]),
        _gauge(
            "job_failed", "1 if its last run failed.", "job_name", [(j.name, bool(j.error)) for j in jobs]
        ),
        _gauge("job_finished_timestamp_seconds", "When its last run ended.", "job_name", finished),
        _gauge("processes", "Processes running.", "role", (await readings.processes(db)).items()),
    ]


@get("/metrics", include_in_schema=False)
async def metrics(request: ApiRequest) -> Reply[Any]:
    """Being on loopback proves nothing, since a proxy there makes every client look local."""
    stores = request.stores
    wanted, given = stores.settings.metrics_token, request.token or ""
    if not (wanted and hmac.compare_digest(wanted.encode(), given.encode())):
        await request.admin()
    try:
        families = await _from_database(stores.db)
    except Unavailable:
        families = []
    up = [("postgres", bool(families)), ("valkey", await readings.valkey_is_up(stores))]
    families.append(_gauge("store_up", "1 if the store answers.", "store", up))
    body = generate_latest(_Collected(families))
    return compressed_reply(dict(request.scope["headers"]), 200, _HEADERS, body)


ROUTES = [metrics]
