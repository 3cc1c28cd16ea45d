"""Refuses forms that other sites send. No token is needed, so pages can be shared between members."""

from typing import Any

from litestar.connection import ASGIConnection

from hubbub.core.errors import Forbidden

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


async def refuse_other_sites(connection: ASGIConnection[Any, Any, Any, Any], _: object) -> None:
    if connection.scope.get("method") in _SAFE_METHODS:
        return
    headers = connection.headers
    fetched_from, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if fetched_from is not None:
        is_ours = fetched_from in ("same-origin", "none")
    else:
        # Over plain HTTP, browsers send only Origin. What sends neither is no browser, and holds no one's cookie.
        public_url = connection.app.state["stores"].settings.public_url
        is_ours = origin in (None, public_url) or str(origin).partition("://")[2] == headers.get("host")
    if not is_ours:
        raise Forbidden("This form was sent from another site, so nothing was done.")
