"""The stored images and video."""

from typing import Any

from litestar import Response, get

from hubbub.api.requests import ApiRequest
from hubbub.web.media import media_reply


@get("/media/{name:str}/{size:str}", summary="An upload, in the size full, display or thumb")
async def media_file(request: ApiRequest, name: str, size: str) -> Response[Any]:
    return await media_reply(request, name, size)


ROUTES = [media_file]
