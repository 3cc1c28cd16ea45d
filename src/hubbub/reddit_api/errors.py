"""Failures, in the two envelopes that Reddit's clients understand."""

import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import msgspec

from hubbub.core.errors import Forbidden, Invalid, NotFound, Problem, RateLimited, Unauthorized, Unavailable
from hubbub.features.apps.scopes import InsufficientScope
from hubbub.reddit_api.oauth.scopes import challenge
from hubbub.web.failures import headers_for
from hubbub.web.replies import PRIVATE, Reply

# PRAW sends a POST again after any 5xx, which would create twice what may have been stored already.
NEVER_RETRIED: Mapping[type[Problem], str] = {Unavailable: "UNAVAILABLE"}

_FIELDS = {"body": "text", "yaml": "content", "flair_text": "text", "days": "duration", "direction": "dir"}
_CODES = [
    (re.compile(pattern), code)
    for pattern, code in (
        ("This discussion is locked", "THREAD_LOCKED"),
        ("No such user", "USER_DOESNT_EXIST"),
        (r"The url must not be empty", "NO_URL"),
        (r"The \w+ must not be empty", "NO_TEXT"),
        (r"The \w+ has [\d,]+ characters", "TOO_LONG"),
        (r"The url\b", "BAD_URL"),
        (r"A community's name is|The name \w+ is reserved", "BAD_SR_NAME"),
    )
]


class Refusal(Invalid):
    """One of Reddit's form errors, by its code."""

    def __init__(self, code: str, message: str, field: str | None = None) -> None:
        Problem.__init__(self, message, field=field)
        self.code = code


def unsupported(what: str, field: str | None = None) -> Refusal:
    return Refusal("NOT_SUPPORTED", f"Hubbub has no {what}.", field)


def error_reply(
    problem: Problem, codes: Mapping[type[Problem], str], *, is_write: bool, has_token: bool
) -> Reply[Any]:
    headers = [(b"content-type", b"application/json"), PRIVATE, *headers_for(problem), *challenge(problem)]
    # A message may quote what was sent, which need not be text.
    message, status = str(problem).encode(errors="replace").decode(), problem.status
    body: object = {"message": status.phrase, "error": status.value, "explanation": message}
    if code := _code_for(problem, codes, is_write):
        body = {"json": {"errors": [[code, message, _FIELDS.get(problem.field or "", problem.field)]]}}
        # Async PRAW cannot read a 400. A script with no token expects one.
        status = HTTPStatus.OK if has_token else HTTPStatus.BAD_REQUEST
    return Reply(status.value, headers, msgspec.json.encode(body))


def _code_for(problem: Problem, codes: Mapping[type[Problem], str], is_write: bool) -> str | None:
    """None for what Reddit tells by a status."""
    if isinstance(problem, Refusal):
        return problem.code
    if isinstance(problem, InsufficientScope):
        return None
    if code := next((code for kind, code in codes.items() if isinstance(problem, kind)), None):
        return code
    if isinstance(problem, RateLimited):
        return "RATELIMIT" if is_write else None
    if is_write and (code := next((code for words, code in _CODES if words.match(str(problem))), None)):
        return code
    is_a_status = isinstance(problem, Unauthorized | Forbidden | NotFound) or problem.status >= 500
    return None if is_a_status else "INVALID_OPTION"
