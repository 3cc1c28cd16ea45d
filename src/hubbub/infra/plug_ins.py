"""What installed packages add through entry points."""

from collections.abc import Iterator
from importlib.metadata import entry_points
from typing import Any

import structlog

log = structlog.get_logger()


def installed(group: str) -> Iterator[tuple[str, Any]]:
    """Each one's name and object. One that cannot be loaded is logged and left out, so that the site goes on."""
    for point in entry_points(group=group):
        try:
            loaded = point.load()
        except Exception:
            log.exception("plug-in could not be loaded", group=group, plug_in=point.value)
        else:
            yield point.name, loaded


def replacement(group: str, default: Any) -> Any:
    """For a group of which only one can be in use."""
    return next((loaded for _, loaded in installed(group)), default)
