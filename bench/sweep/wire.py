"""A request of any kind, and whether its answer is a success."""

import json
import re
from typing import NamedTuple
from urllib.parse import parse_qsl

from bench.client import Answer
from hubbub.site.requests import LOGIN_COOKIE

FORM, JSON, MULTIPART = (
    "application/x-www-form-urlencoded",
    "application/json",
    "multipart/form-data; boundary=cut",
)

_PART = '--cut\r\nContent-Disposition: form-data; name="{}"\r\n\r\n{}\r\n'
_FILE = b'--cut\r\nContent-Disposition: form-data; name="file"; filename="a.png"\r\n\r\n'
# Reddit's API, OAuth's password grant and the bulk actions tell of a refusal inside a successful answer.
_REFUSAL = re.compile(rb'^{"json":{"errors":\[\[|^{"error":|^{"failed":\[{')


class Message(NamedTuple):
    """`bench.client.send` sends it."""

    method: str
    path: str
    fields: dict[str, str]
    content: bytes | None = None

    def headers(self) -> dict[str, str]:
        return self.fields

    def payload(self) -> bytes | None:
        return self.content


def login(token: str | None, *, bearer: bool) -> dict[str, str]:
    if not token:
        return {}
    return {"Authorization": f"Bearer {token}"} if bearer else {"Cookie": f"{LOGIN_COOKIE}={token}"}


def to_api(token: str | None, method: str, path: str, body: object = None) -> Message:
    content = None if body is None else json.dumps(body).encode()
    return Message(method, path, login(token, bearer=True) | {"Content-Type": JSON}, content)


def multipart(query: str, file: bytes | None) -> bytes:
    fields = "".join(_PART.format(*field) for field in parse_qsl(query)).encode()
    return fields + (_FILE + file + b"\r\n" if file else b"") + b"--cut--\r\n"


def fault_in(answer: Answer, message: Message) -> str | None:
    if answer.location.startswith("/login?") or answer.status >= 400 or _REFUSAL.search(answer.body[:2000]):
        text = answer.body.decode(errors="replace")
        reason = re.search(r'role="?alert"?[^>]*>(.{1,200}?)</|<h1>(.{1,200}?)</p>', text, re.DOTALL)
        detail = answer.location or (reason[0] if reason else text)
        return f"{message.path[:100]} answered {answer.status}: {' '.join(detail.split())[:200]}"
    return None
