"""Spam sweeps and takedowns."""

from datetime import datetime

from litestar import delete, get, post
from litestar.params import FromPath, FromQuery, JSONBody
from msgspec import Struct

from hubbub.api.administration import AdminList, AdminReason
from hubbub.api.requests import After, ApiRequest, IdempotencyKey
from hubbub.features.siteadmin import sweeps, takedowns
from hubbub.features.siteadmin.sweep_store import Sweep, SweepState
from hubbub.features.things.queries import locate
from hubbub.web.replies import Reply


class SweepOut(Struct):
    """`finished` accounts and removed `items` rise as it runs, and fall to 0 as it is undone."""

    id: str
    created_at: datetime
    state: SweepState
    selection: str
    reason: str
    suspend: bool
    remove_content: bool
    void_votes: bool
    total: int
    finished: int
    items: int


class TakedownOut(Struct):
    id: str
    created_at: datetime
    thing_id: str | None
    state: str
    link: str
    explanation: str
    contact: str


def _sweep(sweep: Sweep) -> SweepOut:
    return SweepOut(sweep.public_id, *(getattr(sweep, field) for field in SweepOut.__struct_fields__[1:]))


def _takedown(found: takedowns.Takedown) -> TakedownOut:
    return TakedownOut(
        found.public_id, *(getattr(found, field) for field in TakedownOut.__struct_fields__[1:])
    )


@post("/v1/admin/sweeps/preview", status_code=200, summary="The accounts that a sweep would take")
async def preview(request: ApiRequest, data: JSONBody[sweeps.Selection]) -> Reply[sweeps.Preview]:
    return request.reply(await sweeps.preview(request.stores, await request.admin(), data))


@post("/v1/admin/sweeps", summary="Start a sweep")
async def start(
    request: ApiRequest, data: JSONBody[sweeps.NewSweep], key: IdempotencyKey = None
) -> Reply[SweepOut]:
    return request.reply(_sweep(await sweeps.start(request.stores, await request.admin(), data, key)), 201)


@get("/v1/admin/sweeps", summary="Sweeps")
async def list_sweeps(request: ApiRequest, after: After = None) -> Reply[AdminList[SweepOut]]:
    found, following = await sweeps.list_sweeps(request.stores, await request.admin(), after)
    return request.reply(AdminList([_sweep(sweep) for sweep in found], following))


@get("/v1/admin/sweeps/{id:str}", summary="A sweep's progress")
async def progress(request: ApiRequest, id: FromPath[str]) -> Reply[SweepOut]:
    return request.reply(_sweep(await sweeps.read(request.stores, await request.admin(), id)))


@post("/v1/admin/sweeps/{id:str}/undo", status_code=204, summary="Undo a sweep")
async def undo(request: ApiRequest, id: FromPath[str]) -> None:
    await sweeps.undo(request.stores, await request.admin(), id)


@post("/v1/takedown-requests", status_code=204, summary="Ask the admins to take something down")
async def request_takedown(request: ApiRequest, data: JSONBody[takedowns.NewTakedown]) -> None:
    await request.limit("anonymous_form")
    await takedowns.request(request.stores, data)


@get("/v1/admin/takedown-requests", summary="Takedown requests")
async def list_takedowns(
    request: ApiRequest, open: FromQuery[bool] = True, after: After = None
) -> Reply[AdminList[TakedownOut]]:
    viewer = await request.admin()
    found, following = await takedowns.list_requests(request.stores, viewer, still_open=open, after=after)
    return request.reply(AdminList([_takedown(each) for each in found], following))


@delete("/v1/admin/takedown-requests/{id:str}", summary="Close a request without a purge")
async def close_takedown(request: ApiRequest, id: FromPath[str]) -> None:
    await takedowns.close_request(request.stores, await request.admin(), id)


@post("/v1/admin/things/{id:str}/purge", status_code=204, summary="Erase an item's text and media for good")
async def purge(request: ApiRequest, id: FromPath[str], data: JSONBody[AdminReason]) -> None:
    viewer = await request.admin()
    await takedowns.purge(request.stores, viewer, await locate(request.stores.db, id), data.reason)


ROUTES = [
    preview,
    start,
    list_sweeps,
    progress,
    undo,
    request_takedown,
    list_takedowns,
    close_takedown,
    purge,
]
