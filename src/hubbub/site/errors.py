"""Error pages."""

import re
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from litestar import Litestar
from litestar.types import Receive, Scope, Send

from hubbub.core.errors import Problem, TryLater, Unauthorized
from hubbub.features.access.viewer import VISITOR
from hubbub.features.sitewide import store as sitewide
from hubbub.features.sitewide.models import Site
from hubbub.site import items
from hubbub.site.blanks import login_path
from hubbub.site.requests import SiteRequest
from hubbub.web.failures import headers_for
from hubbub.web.pages import Page
from hubbub.web.replies import Reply

_HEADINGS = {
    HTTPStatus.FORBIDDEN: "You can't do that here",
    HTTPStatus.NOT_FOUND: "There's nothing here",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: "That's too large",
    HTTPStatus.TOO_MANY_REQUESTS: "Slow down a little",
    HTTPStatus.INTERNAL_SERVER_ERROR: "Something broke",
    HTTPStatus.SERVICE_UNAVAILABLE: "Back in a moment",
}
_IN_COMMUNITY = re.compile(r"/r/(?!all\b)(\w{3,21})(?:/(?!request)|$)", re.ASCII)


def _community_in(path: str) -> str | None:
    """Nothing is looked up, so that a private community's page looks the same as a missing one's."""
    found = _IN_COMMUNITY.match(path)
    return found[1] if found else None


class ErrorPage(Reply[Any]):
    """Made when it is sent, because its header needs reads that an exception handler cannot wait for."""

    __slots__ = ("_app", "_problem")

    def __init__(self, app: Litestar, problem: Problem) -> None:
        self._app = app
        self._problem = problem

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A request that was refused before routing has neither of these yet.
        scope["litestar_app"] = self._app
        scope.setdefault("state", {})
        await (await self._reply(SiteRequest(scope)))(scope, receive, send)

    async def _reply(self, request: SiteRequest) -> Reply[Any]:
        problem, frame, settings = self._problem, request.frame, request.stores.settings
        if isinstance(problem, Unauthorized):
            return request.redirect(login_path(frame.here if request.method == "GET" else request.back()))
        site, viewer = Site(name=settings.site_name, signup=settings.signup), VISITOR
        is_known = False
        # When the site is overloaded or broken, its error pages must not add to the load.
        if not isinstance(problem, TryLater) and problem.status < HTTPStatus.INTERNAL_SERVER_ERROR:
            with suppress(TryLater):
                site, viewer, is_known = await sitewide.cached(request.stores), await request.viewer(), True
        context = {
            "title": _HEADINGS.get(problem.status, "That didn't work"),
            "status": problem.status.value,
            "message": str(problem),
            "back": request.came_from,
            "community": problem.status == HTTPStatus.NOT_FOUND and _community_in(frame.path),
            "login": is_known and not viewer.id and login_path(frame.here),
        }
        parts = frame.parts(site, "error.html", {} if is_known else {"account": []}, context)
        page = Page(parts, items.in_list)
        return await request.show(page, viewer, status=problem.status.value, headers=headers_for(problem))
