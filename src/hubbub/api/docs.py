"""The OpenAPI document as a page. It runs no script and loads nothing else."""

import json
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from litestar import Litestar, get
from minijinja import Environment

from hubbub.api.openapi import Document, completed, operations
from hubbub.api.requests import ApiRequest
from hubbub.core import markdown
from hubbub.web.replies import Reply, compressed_reply

_STYLE = files(__package__).joinpath("docs.css").read_text(encoding="utf-8")
_STYLE_HASH = b64encode(sha256(_STYLE.encode()).digest())
_HEADERS = [
    (b"content-type", b"text/html; charset=utf-8"),
    (b"content-security-policy", b"default-src 'none'; img-src data:; style-src 'sha256-%s'" % _STYLE_HASH),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"public, max-age=60"),
    (b"vary", b"accept-encoding"),
]


@get("/docs", include_in_schema=False)
async def docs(request: ApiRequest) -> Reply[Any]:
    return compressed_reply(dict(request.scope["headers"]), 200, _HEADERS, _page(request.app))


@cache
def _page(app: Litestar) -> bytes:
    document = completed(app.openapi_schema.to_schema())
    groups: dict[str, list[Document]] = {}
    for method, path, operation in operations(document):
        groups.setdefault(operation["tags"][0], []).append({"method": method, "path": path, **operation})
    template = files(__package__).joinpath("docs.html").read_text(encoding="utf-8")
    environment = Environment(
        templates={"docs.html": template}, filters={"markdown": markdown.render, "choices": _choices}
    )
    return environment.render_template(
        "docs.html", style=_STYLE, document=document, groups=sorted(groups.items())
    ).encode()


def _choices(values: list[object]) -> str:
    return " | ".join(map(json.dumps, values))


ROUTES = [docs]
