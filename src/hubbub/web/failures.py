"""Turns whatever a handler raised into a Problem."""

import re
from http import HTTPStatus

import structlog
from litestar.exceptions import HTTPException, ValidationException

from hubbub.core.errors import Invalid, NotFound, Problem, TooLarge, TryLater
from hubbub.web.requests import MAX_BODY_BYTES
from hubbub.web.tracing import request_id

_MISSING = re.compile(r"[Mm]issing required .*?[`'](\w+)[`']")

log = structlog.get_logger()


def as_problem(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, ValidationException):
        return _invalid(error)
    if isinstance(error, RecursionError) and "deserializing" in str(error):
        return Problem("The request's body is nested too deeply.")
    if isinstance(error, HTTPException) and error.status_code < 500:
        if error.status_code == HTTPStatus.NOT_FOUND:
            return NotFound("address")
        if error.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return body_too_large()
        problem = Problem(f"{error.detail}.")
        problem.status = HTTPStatus(error.status_code)
        return problem
    log.error("request failed", exc_info=error)
    problem = Problem(f"Something went wrong on our side. The request's id is {request_id()}.")
    problem.status = HTTPStatus.INTERNAL_SERVER_ERROR
    return problem


def body_too_large() -> TooLarge:
    return TooLarge(f"The request's body is over the limit of {MAX_BODY_BYTES // 10**6} MB.")


def headers_for(problem: Problem) -> list[tuple[bytes, bytes]]:
    return [(b"retry-after", b"%d" % problem.retry_after)] if isinstance(problem, TryLater) else []


def _invalid(error: ValidationException) -> Invalid:
    first = error.extra[0] if isinstance(error.extra, list) and error.extra else {}
    message = first.get("message", error.detail)
    if missing := _MISSING.search(message):
        return Invalid(missing[1], f"The field {missing[1]} is required.")
    field = first.get("key", "data").removeprefix("data.")
    if field == "data":
        return Invalid("body", f"The request's body is not valid: {message}.")
    return Invalid(field, f"The value of {field} is not valid: {message}.")
