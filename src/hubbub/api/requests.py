"""What API handlers share: their request, their parameters and their replies."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar

import msgspec
from litestar.params import HeaderParameter, QueryParameter

from hubbub.core.errors import Unauthorized
from hubbub.features.listings.models import MAX_PAGE_SIZE
from hubbub.web.failures import as_problem, headers_for
from hubbub.web.replies import PRIVATE, Reply, compressed_reply
from hubbub.web.requests import HubbubRequest
from hubbub.web.shortcuts import Shortcut
from hubbub.web.surfaces import Surface, bearer_token

T = TypeVar("T")

JSON = Surface(
    b"application/json", token_in=bearer_token, token_header=b"authorization", refuses_bad_tokens=True
)

Limit = Annotated[int, QueryParameter(ge=1, le=MAX_PAGE_SIZE)]
After = Annotated[str | None, QueryParameter(description="The `after` of the page before.")]
_KEY_HEADER = "Idempotency-Key"
IdempotencyKey = Annotated[
    str | None,
    HeaderParameter(name=_KEY_HEADER, description="A repeat with the same key returns the first result."),
]

encode = msgspec.json.Encoder().encode


class ApiRequest(HubbubRequest):
    __slots__ = ()
    surface = JSON

    def reply(self, value: T, status: int = 200) -> Reply[T]:
        """JSON for this caller alone."""
        return compressed_reply(dict(self.scope["headers"]), status, JSON.private_headers, encode(value))


def json_shortcut(
    method: str,
    route: str,
    body_type: type[T],
    handler: Callable[[ApiRequest, str, T], Awaitable[Reply[Any]]],
) -> Shortcut:
    decode = msgspec.json.Decoder(body_type).decode

    def answer(request: ApiRequest, parameter: str, body: bytes) -> Awaitable[Reply[Any]] | None:
        try:
            data = decode(body)
        except (ValueError, RecursionError):
            return None
        return handler(request, parameter, data)

    return Shortcut(method, route, ApiRequest, answer)


def with_its_key(
    handler: Callable[[ApiRequest, str, T, str | None], Awaitable[Reply[Any]]],
) -> Callable[[ApiRequest, str, T], Awaitable[Reply[Any]]]:
    """For the shortcut of a handler that takes an IdempotencyKey."""
    return lambda request, parameter, data: handler(
        request, parameter, data, request.headers.get(_KEY_HEADER)
    )


class ProblemDocument(msgspec.Struct, omit_defaults=True):
    """RFC 9457."""

    type: str
    title: str
    status: int
    detail: str
    field: str | None = None


def problem_reply(error: Exception) -> Reply[Any]:
    problem = as_problem(error)
    headers = [(b"content-type", b"application/problem+json"), PRIVATE, *headers_for(problem)]
    if isinstance(problem, Unauthorized):
        headers.append((b"www-authenticate", b"Bearer"))
    status = problem.status
    # A message may quote what was sent, which need not be text.
    detail = str(problem).encode(errors="replace").decode()
    document = ProblemDocument("about:blank", status.phrase, status.value, detail, problem.field)
    return Reply(status.value, headers, encode(document))
