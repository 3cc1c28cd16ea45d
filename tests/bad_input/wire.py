"""Sends bytes as they are, which a well-behaved client would refuse to, and keeps what went wrong."""

import http.client
import json
from collections import Counter
from contextlib import suppress
from urllib.parse import urlsplit

SECONDS_TO_ANSWER = 20


class Wire:
    def __init__(self, site):
        self._site = site
        self._connection = http.client.HTTPConnection(urlsplit(site.url).netloc, timeout=SECONDS_TO_ANSWER)
        self.statuses = Counter()
        self._faults = []

    def send(self, method, target, headers, body=b""):
        """The status and the body. A server may answer, and hang up, before it has read all that was sent."""
        sent = {name: value[:60] for name, value in headers.items() if isinstance(value, bytes)}
        asked = f"{method} {target[:150]} {sent} {body!r:.150}"
        for is_last in (False, True):
            try:
                with suppress(BrokenPipeError, ConnectionResetError):
                    self._connection.request(method, target, body or None, headers)
                response = self._connection.getresponse()
                content = response.read()
                break
            except TimeoutError:
                raise AssertionError(f"No answer to {asked}") from None
            except (ConnectionError, http.client.HTTPException):
                self._connection.close()
                if is_last:
                    raise
        if response.status >= 400 and len(body) > 10_000:
            self._connection.close()
        self.note(response.status, response.getheader("x-request-id"), asked)
        return response.status, content

    def note(self, status, request_id, request):
        self.statuses[status] += 1
        if status >= 500:
            self._faults.append((status, request_id, request))

    def faults(self):
        """One line for each route and cause, with a request that shows it."""
        logged = [json.loads(line) for line in self._site.logs().splitlines() if line.startswith("{")]
        by_id = {line.get("request_id"): line for line in reversed(logged)}
        found = {}
        for status, request_id, request in self._faults:
            line = by_id.get(request_id, {})
            trace = line.get("exception", "").splitlines()
            where = [each.strip() for each in trace if "/hubbub/" in each][-1:]
            found.setdefault((line.get("route"), *where), f"{status} {request}\n    {where} {trace[-1:]}")
        # What was accepted must not break the worker either.
        for line in logged:
            if line["level"] == "error" and "request_id" not in line:
                found.setdefault(line["event"], str(line)[-1500:])
        return "\n".join(found.values())

    def summary(self):
        counts = ", ".join(f"{status}: {count:,}" for status, count in sorted(self.statuses.items()))
        return f"{self.statuses.total():,} requests ({counts})"

    def close(self):
        self._connection.close()
