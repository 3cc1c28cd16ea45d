"""How a module declares the calls that it serves."""

from collections.abc import Awaitable, Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple, TypeVar

from hubbub.core.errors import Problem
from hubbub.reddit_api.requests import BotRequest

# It returns a Reply, a value to send as JSON, or None for Reddit's "no errors".
Handler = Callable[[BotRequest], Awaitable[object]]
Codes = Mapping[type[Problem], str]
H = TypeVar("H", bound=Handler)


class Call(NamedTuple):
    method: str
    path: str  # With no slash or `.json` at its end. Each `{name}` in it becomes a field of the request.
    needs: str  # The OAuth scope.
    handler: Handler
    codes: Codes  # Problems that this call tells as one of Reddit's form errors.
    body: str  # "form", "json", or "stream" if the handler reads it.


class Calls(list[Call]):
    def get(self, *paths: str, needs: str) -> Callable[[H], H]:
        return self.serve("GET", *paths, needs=needs)

    def post(
        self, *paths: str, needs: str, codes: Codes = MappingProxyType({}), body: str = "form"
    ) -> Callable[[H], H]:
        return self.serve("POST", *paths, needs=needs, codes=codes, body=body)

    def serve(
        self, method: str, *paths: str, needs: str, codes: Codes = MappingProxyType({}), body: str = "form"
    ) -> Callable[[H], H]:
        def declare(handler: H) -> H:
            self.extend(Call(method, path, needs, handler, codes, body) for path in paths)
            return handler

        return declare
