"""A community's AutoModerator config."""

from litestar import get, post, put
from litestar.params import FromPath, FromQuery, JSONBody
from msgspec import Struct

from hubbub.api.requests import ApiRequest
from hubbub.features.moderation import editor
from hubbub.web.replies import Reply

AUTOMOD = "/v1/mod/communities/{name:str}/automod"


class Source(Struct):
    yaml: str


@get(AUTOMOD, summary="The config, or an earlier version of it")
async def read(
    request: ApiRequest, name: FromPath[str], version: FromQuery[int | None] = None
) -> Reply[editor.Config]:
    return request.reply(await editor.read_config(request.stores, await request.member(), name, version))


@put(AUTOMOD, summary="Save a config. Its sound rules come into force")
async def save(request: ApiRequest, name: FromPath[str], data: JSONBody[Source]) -> Reply[editor.Config]:
    return request.reply(await editor.save_config(request.stores, await request.member(), name, data.yaml))


@post(f"{AUTOMOD}/try", status_code=200, summary="Try a config on recent posts and comments, without acting")
async def try_out(request: ApiRequest, name: FromPath[str], data: JSONBody[Source]) -> Reply[editor.Trial]:
    return request.reply(await editor.try_config(request.stores, await request.member(), name, data.yaml))


ROUTES = [read, save, try_out]
