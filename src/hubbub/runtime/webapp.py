"""Wires the interfaces into one ASGI application."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from litestar import Litestar, Router
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme

from hubbub.api.requests import ApiRequest, problem_reply
from hubbub.infra.settings import Settings
from hubbub.infra.stores import open_stores
from hubbub.runtime.discovery import declared_in_modules
from hubbub.web.front import Front
from hubbub.web.requests import MAX_BODY_BYTES

STATEMENT_SECONDS = 5.0
# Requests make many short-lived objects and few cycles, so collecting less often saves time at no risk.
GC_THRESHOLDS = (20_000, 20, 50)

# Imported here, before the web processes are forked, so that they share the memory.
API_ROUTES = declared_in_modules("hubbub.api", "ROUTES")


@asynccontextmanager
async def _lifespan(app: Litestar) -> AsyncIterator[None]:
    async with open_stores(Settings.from_env(), statement_seconds=STATEMENT_SECONDS) as stores:
        app.state["stores"] = stores
        gc.freeze()
        gc.set_threshold(*GC_THRESHOLDS)
        yield


def create_app() -> Front:
    api = Router("/", route_handlers=API_ROUTES, request_class=ApiRequest)
    app = Litestar(
        [api],
        lifespan=[_lifespan],
        request_max_body_size=MAX_BODY_BYTES,
        exception_handlers={Exception: lambda request, error: problem_reply(request.scope, error)},
        logging_config=None,
        openapi_config=OpenAPIConfig(
            title="Hubbub",
            version="1",
            path="/",
            render_plugins=[JsonRenderPlugin(path="/openapi.json")],
            use_handler_docstrings=True,
            components=Components(security_schemes={"token": SecurityScheme(type="http", scheme="bearer")}),
            security=[{"token": []}, {}],
        ),
    )
    return Front(app, problem_reply)
