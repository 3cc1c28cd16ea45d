"""How the site is doing. The page reads only PostgreSQL, so it opens while Valkey or the worker is down."""

from http import HTTPStatus
from typing import Any, Literal, NamedTuple

from litestar import get, post
from litestar.params import FromQuery

from hubbub.infra.events import dead_letters
from hubbub.infra.logs import scrub
from hubbub.infra.metrics import readings
from hubbub.infra.metrics.readings import Route, Traffic
from hubbub.site.admin.charts import Chart, chart, figure
from hubbub.site.areas import Link, Tab
from hubbub.site.formats import counted
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply

# Other people's writes are promised to show within this time.
LATE_SECONDS = 5
LETTERS_SHOWN = 20
ROUTES_SHOWN = 10


class Span(NamedTuple):
    label: str
    steps: int
    step_minutes: int


SPANS = {"hour": Span("1 hour", 60, 1), "day": Span("24 hours", 72, 20), "week": Span("7 days", 84, 120)}


def _charts(history: list[Traffic], minutes: int) -> list[Chart]:
    lags = [step.lag for step in history]
    return [
        chart(
            "Traffic",
            "requests a minute",
            [step.requests / minutes for step in history],
            [step.errors / minutes for step in history],
        ),
        chart(
            "Time to answer", "average milliseconds", [1000 * s.seconds / max(s.requests, 1) for s in history]
        ),
        chart("Worker lag", "seconds behind", lags, [lag * (lag > LATE_SECONDS) for lag in lags]),
    ]


def _busiest(routes: dict[tuple[str, str], Route]) -> list[dict[str, object]]:
    ranked = sorted(routes.items(), key=lambda each: -each[1].seconds)[:ROUTES_SHOWN]
    return [
        {
            "name": " ".join(names),
            "requests": figure(sum(route.buckets)),
            "failed": sum(
                n for code, n in route.statuses.items() if code >= HTTPStatus.INTERNAL_SERVER_ERROR
            ),
            "ms": figure(1000 * route.seconds / sum(route.buckets)),
        }
        for names, route in ranked
    ]


@get("/admin/status")
async def status(
    request: SiteRequest, span: FromQuery[Literal["hour", "day", "week"]] = "hour"
) -> Reply[Any]:
    viewer, db, shown = await request.admin(), request.stores.db, SPANS[span]
    history = await readings.history(db, shown.steps, shown.step_minutes)
    total = Traffic(*map(sum, zip(*history, strict=True)))
    hits = max(total.pages_asked - total.pages_built, 0)
    letters = await dead_letters.oldest(db, LETTERS_SHOWN)
    return await request.render(
        "admin/status.html",
        viewer,
        spans=[Link(each.label, f"/admin/status?span={name}", name == span) for name, each in SPANS.items()],
        span=shown.label,
        charts=_charts(history, shown.step_minutes),
        requests=int(total.requests),
        errors=int(total.errors),
        hit_rate=f"{hits / total.pages_asked:.0%}" if total.pages_asked else None,
        valkey_is_up=await readings.valkey_is_up(request.stores),
        processes=await readings.processes(db),
        queues=[queue._asdict() for queue in await readings.queues(db)],
        late=LATE_SECONDS,
        letters=[letter._replace(error=scrub(letter.error))._asdict() for letter in letters],
        jobs=[job._asdict() for job in await readings.jobs(db)],
        routes=_busiest(await readings.routes(db)),
    )


@post("/admin/status/retry")
async def retry(request: SiteRequest) -> Reply[Any]:
    await request.admin()
    retried = await dead_letters.retry(request.stores.db)
    return request.redirect("/admin/status", notice=f"Put {counted(retried, 'event')} back in the queue.")


ROUTES = [status, retry]
TABS = [Tab("admin", "Status", "/admin/status", 5)]
