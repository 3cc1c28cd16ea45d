"""Structured logs on standard error: for people on a terminal, one JSON object a line anywhere else.

Modules log with `structlog.get_logger()`. Values bound with `structlog.contextvars`, such as a request id,
appear on every line. Records from libraries that use `logging` take the same shape.
"""

import logging
import re
import sys

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

HIDDEN = "[hidden]"
_SECRET_KEY = re.compile(r"password|token|secret|authorization|cookie", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"(://[^/:@\s]*:)[^/\s]+(?=@)|([?&]password=)[^&\s]+")


def hide_passwords(text: str) -> str:
    """Blank the password of every address in the text."""
    return _URL_PASSWORD.sub(rf"\1\2{HIDDEN}", text)


def _hide_secrets(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    for key, value in event.items():
        if _SECRET_KEY.search(key):
            event[key] = HIDDEN
        elif isinstance(value, str):
            event[key] = hide_passwords(value)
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
