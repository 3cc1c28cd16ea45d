"""One request, as wrk replays it and as the benchmark itself sends it."""

import gzip
import http.client
import json
import re
from contextlib import closing
from typing import Any, NamedTuple
from urllib.parse import urlencode

from bench.arrivals import HOST
from hubbub.site.requests import LOGIN_COOKIE

BROWSER_ENCODINGS = "gzip, deflate, br, zstd"
ANSWER_SECONDS = 30

# An item's id as the API or a page gives it.
_ITEM = re.compile(rb'(?:"id":"|\sid="?)([pc]_[0-9a-z]+)')
_FULLNAME = re.compile(rb'"name":"(t[13]_[0-9a-z]+)","author"')


class Request(NamedTuple):
    path: str
    token: str | None = None
    method: str = "GET"
    body: object = None
    # A right answer holds between `fewest` and `most` ids that start with `item`.
    item: bytes = b"p"
    fewest: int = 0
    most: int = 0
    compressed: bool = False
    as_bot: bool = False  # Through Reddit's API, whose bodies are forms.

    def headers(self) -> dict[str, str]:
        headers = {"Accept-Encoding": BROWSER_ENCODINGS} if self.compressed else {}
        if self.token and (self.as_bot or self.path.startswith("/v1/")):
            headers["Authorization"] = f"Bearer {self.token}"
        elif self.token:
            headers["Cookie"] = f"{LOGIN_COOKIE}={self.token}"
        if self.body is not None:
            headers["Content-Type"] = (
                "application/x-www-form-urlencoded" if self.as_bot else "application/json"
            )
        return headers

    def payload(self) -> bytes | None:
        return None if self.body is None else (urlencode if self.as_bot else json.dumps)(self.body).encode()

    def on_the_wire(self, port: int) -> bytes:
        headers, payload = {"Host": f"{HOST}:{port}"} | self.headers(), self.payload()
        if payload:
            headers["Content-Length"] = str(len(payload))
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return f"{self.method} {self.path} HTTP/1.1\r\n{lines}\r\n".encode() + (payload or b"")


class Answer(NamedTuple):
    status: int
    body: bytes
    location: str = ""

    def json(self) -> Any:
        if self.status >= 300:
            raise RuntimeError(f"The site answered {self.status}: {self.body[:300]!r}")
        return json.loads(self.body)


def send(port: int, request: Request, patience: float = ANSWER_SECONDS) -> Answer:
    with closing(http.client.HTTPConnection(HOST, port, timeout=patience)) as connection:
        connection.request(request.method, request.path, request.payload(), request.headers())
        response = connection.getresponse()
        body = response.read()
    is_gzip = response.getheader("Content-Encoding") == "gzip"
    location = response.getheader("Location", "")
    return Answer(response.status, gzip.decompress(body) if is_gzip else body, location)


def fault_in_answer(port: int, request: Request) -> str | None:
    """Sends a read, and says what is wrong with its answer."""
    try:
        answer = send(port, request)
    except (OSError, http.client.HTTPException) as error:
        return f"a sample got no answer ({type(error).__name__})"
    if answer.status != 200:
        return f"a sample got status {answer.status}"
    ids = (_FULLNAME if request.as_bot else _ITEM).findall(answer.body)
    count = len({id_ for id_ in ids if id_.startswith(request.item)})
    if not request.fewest <= count <= request.most:
        return f"a sample held {count} items, not {request.fewest} to {request.most}"
    return None
