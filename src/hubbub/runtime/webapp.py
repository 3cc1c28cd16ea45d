"""Wires the interfaces into one ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from litestar import Litestar, Router
from litestar.openapi import OpenAPIConfig
from litestar.openapi.spec import Components, SecurityScheme
from litestar.types import Scope

from hubbub.api.openapi import CompletedJson
from hubbub.api.requests import ApiRequest, problem_reply
from hubbub.infra.metrics.reporter import reporting
from hubbub.infra.settings import Settings
from hubbub.infra.stores import open_stores
from hubbub.reddit_api.app import RedditApi
from hubbub.reddit_api.oauth import endpoints as oauth
from hubbub.runtime import tuning
from hubbub.runtime.discovery import declared_in_modules
from hubbub.site import areas
from hubbub.site.account import consent
from hubbub.site.cross_site import refuse_other_sites
from hubbub.site.errors import ErrorPage
from hubbub.site.requests import SiteRequest
from hubbub.web.failures import as_problem
from hubbub.web.front import Front
from hubbub.web.replies import Reply
from hubbub.web.requests import MAX_BODY_BYTES
from hubbub.web.shedding import Shedding

STATEMENT_SECONDS = 5.0

# Imported here, before the web processes are forked, so that they share the memory.
API_ROUTES = declared_in_modules("hubbub.api", "ROUTES")
SHORTCUTS = declared_in_modules("hubbub.api", "SHORTCUTS")
REDDIT_API = RedditApi(declared_in_modules("hubbub.reddit_api", "CALLS"))
SITE_ROUTES = declared_in_modules("hubbub.site", "ROUTES")
areas.declare(declared_in_modules("hubbub.site", "TABS"))

API_PREFIXES = ("/v1/", "/api/", "/healthz", "/readyz", "/metrics")


@asynccontextmanager
async def _lifespan(app: Litestar) -> AsyncIterator[None]:
    async with (
        open_stores(Settings.from_env(), statement_seconds=STATEMENT_SECONDS) as stores,
        reporting(stores, "web"),
    ):
        app.state["stores"] = stores
        tuning.collect_seldom()
        stores.every(tuning.STEP_SECONDS, tuning.collector_in_steps())
        yield


def _wants_page(scope: Scope) -> bool:
    """Whether a failure is told as a page. Programs, and the site's own script, get a problem document."""
    return (
        scope.get("method") in ("GET", "POST")
        and (not scope["path"].startswith(API_PREFIXES) or scope["path"] == consent.PATH)
        and not scope["path"].endswith(".json")
        and b"hubbub-script" not in dict(scope["headers"])
    )


def create_app() -> Front:
    def on_error(scope: Scope, error: Exception) -> Reply[Any]:
        if REDDIT_API.takes(scope):
            return REDDIT_API.error_reply(scope, error)
        return ErrorPage(app, as_problem(error)) if _wants_page(scope) else problem_reply(error)

    api = Router("/", route_handlers=API_ROUTES, request_class=ApiRequest)
    site = Router(
        "/",
        route_handlers=SITE_ROUTES,
        request_class=SiteRequest,
        guards=[refuse_other_sites],
        include_in_schema=False,
    )
    app = Litestar(
        [api, site, *oauth.ROUTES],
        lifespan=[_lifespan],
        request_max_body_size=MAX_BODY_BYTES,
        exception_handlers={Exception: lambda request, error: on_error(request.scope, error)},
        logging_config=None,
        openapi_config=OpenAPIConfig(
            title="Hubbub",
            version="1",
            # Litestar answers for every address below this path, so it cannot be the root.
            path="/openapi.json",
            render_plugins=[CompletedJson(path=["/", "/openapi.json"])],
            use_handler_docstrings=True,
            components=Components(security_schemes={"token": SecurityScheme(type="http", scheme="bearer")}),
            security=[{"token": []}, {}],
        ),
    )
    return Front(app, on_error, Shedding(problem_reply), SHORTCUTS, REDDIT_API)
