"""Follows a request that the page cache did not answer: its id, its status and its line in the log."""

import secrets
from contextvars import ContextVar
from http import HTTPStatus
from typing import Any

import structlog
from litestar.types import Message, Scope, Send

from hubbub.infra import logs

NO_ROUTE = "unmatched"
SLOW_SECONDS = 2.0
# In an outage every request fails, and a line for each would fill the disk.
WARNINGS_A_SECOND = 5
_FIRST_ERROR = HTTPStatus.BAD_REQUEST.value
_FIRST_FAULT = HTTPStatus.INTERNAL_SERVER_ERROR.value

log = structlog.get_logger()


def route_of(scope: Scope) -> str:
    """The route's template. The path itself may hold a single-use link, so it is never logged."""
    return scope.get("path_template", NO_ROUTE)


class Trace:
    """Stands between the application and the server's `send`."""

    __slots__ = ("_id", "_scope", "_send", "status")

    def __init__(self, scope: Scope, send: Send) -> None:
        self._scope: Scope | None = scope
        self._send = send
        self._id = ""
        self.status = _FIRST_FAULT  # Unless an answer begins.
        _current.set(self)

    @property
    def id(self) -> str:
        """Made on first use, since most requests log nothing."""
        self._id = self._id or secrets.token_hex(8)
        return self._id

    def send(self, message: Message) -> Any:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            if self.status >= _FIRST_ERROR:
                message["headers"] = [*message["headers"], (b"x-request-id", self.id.encode())]
        return self._send(message)

    def log_fields(self) -> dict[str, str]:
        if self._scope is None:
            return {}
        return {"request_id": self.id, "route": route_of(self._scope)}

    def end(self) -> None:
        """A timer that the request started inherits its context, and must neither log in its name nor keep it."""
        self._scope = None
        del self._send


class RequestLog:
    def __init__(self, level: str) -> None:
        self._logs_all = level == "debug"
        self._second = 0
        self._warnings = 0

    def note(self, method: str, status: int, began: float, seconds: float) -> None:
        if status >= _FIRST_FAULT or seconds > SLOW_SECONDS:
            if (second := int(began + seconds)) != self._second:
                self._second, self._warnings = second, 0
            self._warnings += 1
            if self._logs_all or self._warnings <= WARNINGS_A_SECOND:
                log.warning("request", method=method, status=status, ms=round(seconds * 1000))
        elif self._logs_all:
            log.debug("request", method=method, status=status, ms=round(seconds * 1000))


_current: ContextVar[Trace] = ContextVar("trace")


def request_id() -> str:
    return _current.get().id


def _log_fields() -> dict[str, str]:
    trace = _current.get(None)
    return trace.log_fields() if trace else {}


logs.CONTEXTS.append(_log_fields)
