"""The apps that you registered, and those that you allowed."""

from litestar import delete, get, post
from litestar.params import FromPath, JSONBody
from msgspec import Struct
from msgspec.structs import asdict

from hubbub.api.requests import ApiRequest
from hubbub.features.apps import grants, registry
from hubbub.features.apps.models import Allowed, AppOut, AppType
from hubbub.web.replies import Reply


class NewApp(Struct):
    """A script needs no `redirect_uri`."""

    name: str
    type: AppType
    redirect_uri: str | None = None


class RegisteredApp(AppOut, frozen=True):
    """The secret is not shown again."""

    client_secret: str


class Apps(Struct):
    items: list[AppOut]


class AllowedApps(Struct):
    items: list[Allowed]


@post("/v1/me/apps", summary="Register an app for the Reddit-compatible API")
async def register_app(request: ApiRequest, data: JSONBody[NewApp]) -> Reply[RegisteredApp]:
    viewer = await request.member()
    app, secret = await registry.register(
        request.stores, viewer, data.name, data.type, data.redirect_uri or ""
    )
    return request.reply(RegisteredApp(**asdict(AppOut.of(app)), client_secret=secret), 201)


@get("/v1/me/apps", summary="The apps that you registered")
async def own_apps(request: ApiRequest) -> Reply[Apps]:
    return request.reply(Apps(await registry.owned_by(request.stores.db, (await request.member()).id)))


@delete("/v1/me/apps/{client_id:str}", summary="Delete an app, and end all its tokens")
async def delete_app(request: ApiRequest, client_id: FromPath[str]) -> None:
    await registry.delete(request.stores, await request.member(), client_id)


@get("/v1/me/allowed-apps", summary="The apps that can act for you")
async def allowed_apps(request: ApiRequest) -> Reply[AllowedApps]:
    return request.reply(AllowedApps(await grants.allowed_by(request.stores.db, (await request.member()).id)))


@delete("/v1/me/allowed-apps/{client_id:str}", summary="Revoke all that you allowed an app")
async def withdraw_from_app(request: ApiRequest, client_id: FromPath[str]) -> None:
    await grants.withdraw(request.stores, await request.member(), client_id)


ROUTES = [register_app, own_apps, delete_app, allowed_apps, withdraw_from_app]
