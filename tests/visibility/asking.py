"""Sends a line of the table as one person. The matrix makes thousands of requests, so the client is a bare one."""

import io
import re
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPMessage
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from hubbub.features.search.public import LAST_TICK
from hubbub.site.requests import LOGIN_COOKIE
from tests.support import PASSWORD, unique
from tests.visibility import fullnames
from tests.visibility.table import BLANK

THREADS = 4
_FORM_KEY = re.compile(r'(name="?key"? value="?)\w+')


class Answer(NamedTuple):
    sent: str
    status: int
    headers: HTTPMessage
    text: str  # With the address that it redirects to, if any.

    @property
    def asks_for_login(self):
        return self.status == 401 or self.headers.get("location", "").startswith("/login")

    @property
    def may_be_shared(self):
        return not re.search("private|no-store", self.headers.get("cache-control", ""))

    def apart_from(self, values):
        """All that it tells, without the echoes of what was asked for."""
        text = _FORM_KEY.sub(r"\1", self.text)
        for name, value in values.items():
            text = text.replace(value, name)
        return self.status, self.headers.get("cache-control"), text


class Asker:
    def __init__(self, site):
        self._site = site
        self._host = urlsplit(site.url).netloc
        self._own = threading.local()
        self._connections = []
        self._pool = ThreadPoolExecutor(THREADS)

    def each(self, work, cases):
        """The faults that `work` yields for all the cases."""
        return [fault for faults in self._pool.map(lambda case: list(work(case)), cases) for fault in faults]

    def ask(self, person, route, values, headers=()):
        values = {"me": person.name, "fresh": unique(), "password": PASSWORD, "last_tick": LAST_TICK} | values

        def filled(text):
            return BLANK.sub(
                lambda blank: blank[1][1:] if blank[1][0] == "=" else str(values[blank[1]]), text
            )

        address, body, headers = filled(route.address), filled(route.body), dict(headers)
        sent, is_reddits = f"{route.method} {address} {body}".strip(), "reddit" in route.notes
        if is_reddits:
            address, body = fullnames.request_for(self._site, address, body)
        if person.token and route.is_api:
            headers["Authorization"] = f"Bearer {person.token}"
        elif person.token:
            headers["Cookie"] = f"{LOGIN_COOKIE}={person.token}"
        if "upload" in route.notes:
            headers["Content-Type"], body = "multipart/form-data; boundary=cut", _multipart(body)
        elif route.method != "GET":
            is_json = body.startswith("{") if is_reddits else route.is_api
            headers["Content-Type"] = "application/" + ("json" if is_json else "x-www-form-urlencoded")
        response = self._send(route.method, address, body.encode() or None, headers)
        text = response.headers.get("location", "") + _content(response).decode(errors="replace")
        status, text = fullnames.from_reddit(response.status, text) if is_reddits else (response.status, text)
        return Answer(sent, status, response.headers, text)

    def close(self):
        self._pool.shutdown()
        for connection in self._connections:
            connection.close()

    def _send(self, method, address, body, headers):
        if not hasattr(self._own, "connection"):
            self._own.connection = HTTPConnection(self._host, timeout=30)
            self._connections.append(self._own.connection)
        connection = self._own.connection
        # A server that refuses a request before reading its body may drop the connection afterwards.
        if method != "GET":
            connection.close()
            headers["Connection"] = "close"
        connection.request(method, address, body, headers)
        return connection.getresponse()


def _content(response):
    body = response.read()
    if response.headers.get_content_type() != "application/zip":
        return body
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        return b"".join(name.encode() + archive.read(name) for name in archive.namelist())


def _multipart(query):
    part = '--cut\r\nContent-Disposition: form-data; name="{}"\r\n\r\n{}\r\n'
    return "".join(part.format(*field) for field in parse_qsl(query)) + "--cut--\r\n"
