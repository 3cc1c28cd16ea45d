"""Liveness and readiness."""

from litestar import get
from msgspec import Struct

from hubbub.api.requests import ApiRequest
from hubbub.web.replies import Reply


class Health(Struct):
    status: str = "ok"


@get("/healthz", summary="Whether this process is alive")
async def alive(request: ApiRequest) -> Reply[Health]:
    return request.reply(Health())


@get("/readyz", summary="Whether requests can be served")
async def ready(request: ApiRequest) -> Reply[Health]:
    """That takes PostgreSQL, but not Valkey."""
    await request.stores.db.execute("SELECT")
    return request.reply(Health())


ROUTES = [alive, ready]
