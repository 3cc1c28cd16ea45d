"""Structured logs on standard error: for people on a terminal, one JSON object a line anywhere else.

Modules log with `structlog.get_logger()`. A line written during a request carries its id and route.
Records from libraries that use `logging` take the same shape.
"""

import logging
import re
import sys
from collections.abc import Callable, Mapping

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

HIDDEN = "[hidden]"
_SECRET_KEY = re.compile(r"password|token|secret|authorization|cookie|email|address", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"(://[^/:@\s]*:)[^/\s]+(?=@)|([?&]password=)[^&\s]+")
# What an exception's message may quote. Each pattern starts only at a word's start, so a search takes linear time.
_PRIVATE = re.compile(
    r"""
      (?<![\w.+%-])[\w.+%-]+@[\w-]+(?:\.[\w-]+)+                    # a mail address
    | (?<![\w-])(?=[\w-]*[A-Z])[\w-]{32,}(?![\w-])(?<!Error)        # a token or a single-use link
    | \b(?=\d*[a-f])[0-9a-f]{12,}\b                                 # an invite
    | (?<=DETAIL:\ \ ).+                                            # the row that PostgreSQL refused
    | (?<=for\ query\ argument\ ).+
    """,
    re.VERBOSE,
)
_IP_ADDRESS = re.compile(r"\b(?:\d{1,3}\.){3}\d{1,3}\b|\b(?:[0-9a-f]{1,4}::?){2,7}[0-9a-f]{1,4}\b")

# Each gives fields for the line being written, such as the present request's id.
CONTEXTS: list[Callable[[], Mapping[str, str]]] = []


def hide_passwords(text: str) -> str:
    """Blank the password of every address in the text."""
    return _URL_PASSWORD.sub(rf"\1\2{HIDDEN}", text)


def scrub(text: str) -> str:
    """An error's text, without the secrets and personal data that it may quote."""
    return _PRIVATE.sub(HIDDEN, hide_passwords(text))


def _add_context(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    for fields in CONTEXTS:
        event.update(fields())
    return event


def _hide_secrets(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    for key, value in event.items():
        if _SECRET_KEY.search(key):
            event[key] = HIDDEN
        elif key == "exception":
            # Elsewhere an IP address is a server's, which the operator needs to see.
            event[key] = _IP_ADDRESS.sub(HIDDEN, scrub(value))
        elif isinstance(value, str):
            event[key] = scrub(value)
    return event


def configure(process: str, level: str = "info") -> None:
    """Set up logging for this process. `process` names it on each line."""

    def name_process(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
        event.setdefault("process", process)
        return event

    renderer: Processor = (
        structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    # Tracebacks become plain text first, so that they show no local variables and can be searched for secrets.
    processors: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
        name_process,
        _hide_secrets,
        _add_context,
    ]
    structlog.configure(
        processors=[*processors, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(renderer, foreign_pre_chain=processors))
    # Libraries chatter at info level, and some name addresses that hold tokens.
    logging.basicConfig(handlers=[handler], level="DEBUG" if level == "debug" else "WARNING", force=True)
