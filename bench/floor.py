"""The floor: a bare Litestar handler that returns a fixed 10 kB."""

from litestar import Litestar, get

BODY = b"x" * 10_000


@get("/", media_type="text/plain")
async def fixed() -> bytes:
    return BODY


app = Litestar([fixed], logging_config=None, openapi_config=None)
