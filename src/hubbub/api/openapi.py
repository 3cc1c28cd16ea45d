"""The OpenAPI document: what the framework derives from the handlers, with errors as they are really sent."""

from http import HTTPStatus
from typing import Any

import msgspec
from litestar import Request
from litestar.openapi.plugins import JsonRenderPlugin

from hubbub.api.requests import ProblemDocument

Document = dict[str, Any]

_METHODS = ("get", "post", "put", "patch", "delete")
_INTRODUCTION = (
    "Send JSON, and a token from `POST /v1/sessions` as `Authorization: Bearer TOKEN`. Public content needs no "
    "token. What you may not see is 404. To turn a page, pass its `after` back. Times are RFC 3339, in UTC."
)
_PROBLEM = {
    "description": "An RFC 9457 problem document. With 429 and 503, `Retry-After` gives the seconds to wait.",
    "headers": {"Retry-After": {"schema": {"type": "integer"}}},
    "content": {"application/problem+json": {"schema": {"$ref": "#/components/schemas/ProblemDocument"}}},
}


def operations(document: Document) -> list[tuple[str, str, Document]]:
    """(method, path, operation), by path."""
    paths = sorted(document["paths"].items())
    return [(method, path, item[method]) for path, item in paths for method in _METHODS if method in item]


def completed(derived: Document) -> Document:
    document: Document = msgspec.json.decode(msgspec.json.encode(derived))
    document["info"]["description"] = _INTRODUCTION
    components = document["components"]
    components["schemas"] |= msgspec.json.schema_components([ProblemDocument])[1]
    components["responses"] = {"Problem": _PROBLEM}
    problem = {"$ref": "#/components/responses/Problem"}
    for _, path, operation in operations(document):
        operation.setdefault("tags", [path.split("/")[2] if path.startswith("/v1/") else "health"])
        operation["responses"] = {
            status: response | {"description": HTTPStatus(int(status)).phrase}
            for status, response in operation["responses"].items()
            if status < "400"
        } | {"4XX": problem, "5XX": problem}
        body = operation.get("requestBody", {})
        for media in body.get("content", {}).values():
            if {"type": "null"} in media["schema"].get("oneOf", ()):
                body["required"] = False
    return document


class CompletedJson(JsonRenderPlugin):
    """Serves /openapi.json."""

    _body = b""

    def render(self, request: Request[Any, Any, Any], openapi_schema: Document) -> bytes:
        self._body = self._body or msgspec.json.encode(completed(openapi_schema))
        return self._body
