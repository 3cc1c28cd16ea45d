"""Pages that have nothing to show a visitor."""

from collections.abc import Awaitable

from hubbub.core.errors import Unauthorized
from hubbub.features.access.viewer import Viewer
from hubbub.web.page_cache import Build
from hubbub.web.pages import Page


def for_members(build: Build) -> Build:
    def guarded(viewer: Viewer) -> Awaitable[Page]:
        if not viewer.id:
            raise Unauthorized("Log in first.")
        return build(viewer)

    return guarded
