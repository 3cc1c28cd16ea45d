"""Takes the requests that are meant for Reddit's API, and finds each one's call.

It stands beside Litestar, because many of its addresses are also pages, and Litestar routes by address alone.
"""

import re
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any

from litestar.types import HTTPScope, Receive, Scope

from hubbub.core.errors import NotFound, Problem
from hubbub.infra.stores import Stores
from hubbub.reddit_api.calls import Call
from hubbub.reddit_api.errors import Refusal, error_reply
from hubbub.reddit_api.names import SLUG
from hubbub.reddit_api.requests import BotRequest, encode, fields_in
from hubbub.web.failures import as_problem
from hubbub.web.replies import PRIVATE, Reply
from hubbub.web.surfaces import is_from_program

_NO_ERRORS = encode({"json": {"errors": []}})
# These are Litestar's, whoever asks.
_NOT_OURS = re.compile(
    r"/(v1|media|static|metrics|healthz|readyz|docs|openapi\.json)(/|$)"
    r"|/api/v1/(access_token|authorize|revoke_token)|.*\.(rss|xml|txt)$"
)
# What a bot hands to people, who open it in a browser.
_PERMALINK = re.compile(rf"(?:/r/[^/]+)?/comments/([0-9a-z]+)(?:/{SLUG}(?:/([0-9a-z]+))?)?/?")
_PARTS = {"order": "hot|new|top|controversial|rising", "page": ".+"}


class RedditApi:
    def __init__(self, calls: Iterable[Call]) -> None:
        self.calls = list(calls)
        self._fixed = {(call.method, call.path): call for call in self.calls if "{" not in call.path}
        # A word in a path wins over a blank in its place.
        blanks = sorted((c for c in self.calls if "{" in c.path), key=lambda call: call.path.count("{"))
        self._patterns = [(_pattern_of(call.path), call) for call in blanks]

    def takes(self, scope: Scope) -> bool:
        """It must depend on nothing but what the page cache's key holds."""
        path = scope["path"]
        return not _NOT_OURS.match(path) and (
            path.startswith("/api/")
            or path.endswith((".json", ".json/"))
            or is_from_program(dict(scope["headers"]))
            or _PERMALINK.fullmatch(path) is not None
        )

    def error_reply(self, scope: Scope, error: Exception) -> Reply[Any]:
        call, _ = self._find(scope)
        return error_reply(
            as_problem(error),
            call.codes if call else {},
            is_write=scope.get("method") != "GET",
            has_token=b"authorization" in dict(scope["headers"]),
        )

    async def answer(self, stores: Stores, scope: HTTPScope, receive: Receive) -> Reply[Any]:
        link = _PERMALINK.fullmatch(scope["path"])
        if link and not is_from_program(dict(scope["headers"])):
            target = f"/go/c_{link[2]}" if link[2] else f"/go/p_{link[1]}"
            return Reply(HTTPStatus.FOUND.value, [(b"location", target.encode()), PRIVATE])
        call, named = self._find(scope)
        if call is None:
            raise _unknown(scope["method"])
        scope["path_template"] = f"reddit:{call.path}"
        request = BotRequest(scope, receive, stores, call.needs)
        if call.method != "GET" and call.body != "stream":
            await request.read_content()
            if call.body == "form":
                request.fields |= fields_in(request.content)
        request.fields |= named
        result = await call.handler(request)
        if isinstance(result, Reply):
            return result
        return request.reply(_NO_ERRORS if result is None else encode(result))

    def _find(self, scope: Scope) -> tuple[Call | None, dict[str, str]]:
        """PRAW follows no redirect, so an address is taken with or without a slash at its end."""
        method, path = str(scope.get("method")), scope["path"].rstrip("/").removesuffix(".json").rstrip("/")
        if call := self._fixed.get((method, path or "/")):
            return call, {}
        for pattern, call in self._patterns:
            if call.method == method and (found := pattern.fullmatch(path)):
                return call, found.groupdict()
        return None, {}


def _pattern_of(path: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"{(\w+)}", lambda m: f"(?P<{m[1]}>{_PARTS.get(m[1], '[^/]+')})", path))


def _unknown(method: str) -> Problem:
    if method == "GET":
        return NotFound("call. Hubbub supports only a part of Reddit's API")
    return Refusal("NOT_SUPPORTED", "Hubbub does not support this call of Reddit's API.")
