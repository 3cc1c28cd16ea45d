"""Bios, avatars and community icons."""

from litestar import delete, put
from litestar.params import FromPath, JSONBody
from msgspec import Struct

from hubbub.api.requests import ApiRequest
from hubbub.features.media.uploads import id_in
from hubbub.features.submit import pictures


class Picture(Struct):
    media_id: str


class Bio(Struct):
    bio: str


@put("/v1/me/bio", status_code=204, summary="Set your bio")
async def set_bio(request: ApiRequest, data: JSONBody[Bio]) -> None:
    await pictures.set_bio(request.stores, await request.member(), data.bio)


@put("/v1/me/avatar", status_code=204, summary="Make an uploaded image your avatar")
async def set_avatar(request: ApiRequest, data: JSONBody[Picture]) -> None:
    await pictures.set_avatar(request.stores, await request.member(), id_in("media_id", data.media_id))


@delete("/v1/me/avatar", summary="Remove your avatar")
async def remove_avatar(request: ApiRequest) -> None:
    await pictures.set_avatar(request.stores, await request.member(), None)


@put("/v1/mod/communities/{name:str}/icon", status_code=204, summary="Make an uploaded image the icon")
async def set_icon(request: ApiRequest, name: FromPath[str], data: JSONBody[Picture]) -> None:
    await pictures.set_icon(request.stores, await request.member(), name, id_in("media_id", data.media_id))


@delete("/v1/mod/communities/{name:str}/icon", summary="Remove a community's icon")
async def remove_icon(request: ApiRequest, name: FromPath[str]) -> None:
    await pictures.set_icon(request.stores, await request.member(), name, None)


ROUTES = [set_bio, set_avatar, remove_avatar, set_icon, remove_icon]
