"""Failures that are told to the user. Each interface decides how to show them."""

from http import HTTPStatus


class Problem(Exception):
    """Something the caller can understand and often mend. `str()` is the message."""

    status = HTTPStatus.BAD_REQUEST

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class Invalid(Problem):
    status = HTTPStatus.UNPROCESSABLE_ENTITY

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message, field=field)


class Unauthorized(Problem):
    status = HTTPStatus.UNAUTHORIZED


class Forbidden(Problem):
    status = HTTPStatus.FORBIDDEN


class NotFound(Problem):
    """Missing, or hidden from the caller: the two must look the same."""

    status = HTTPStatus.NOT_FOUND

    def __init__(self, what: str) -> None:
        super().__init__(f"No such {what}.")


class Conflict(Problem):
    status = HTTPStatus.CONFLICT


class TooLarge(Problem):
    status = HTTPStatus.REQUEST_ENTITY_TOO_LARGE


class TryLater(Problem):
    def __init__(self, message: str, *, retry_after: int = 1) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RateLimited(TryLater):
    status = HTTPStatus.TOO_MANY_REQUESTS


class Unavailable(TryLater):
    """A store is down or overloaded. The request was not at fault."""

    status = HTTPStatus.SERVICE_UNAVAILABLE
