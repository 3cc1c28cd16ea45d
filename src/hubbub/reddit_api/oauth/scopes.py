"""Holds each call to the scope that it needs. These are the only surfaces that accept an app's token."""

import time

from msgspec.structs import replace

from hubbub.core.errors import Problem, Unauthorized
from hubbub.features.access.overlay import NO_MARKS, Marks, Scope
from hubbub.features.access.viewer import VISITOR, Viewer
from hubbub.features.apps import scopes, tokens
from hubbub.infra.stores import Stores
from hubbub.web.replies import Headers
from hubbub.web.surfaces import Surface, bearer_token

ANY = "any"


class ScopedSurface(Surface):
    """The page cache keeps an address's surface, so the scope also holds for pages that skip their handler."""

    def __init__(self, needs: str) -> None:
        super().__init__(
            b"application/json", token_in=bearer_token, token_header=b"authorization", refuses_bad_tokens=True
        )
        if needs != ANY and needs not in scopes.SCOPES:
            raise ValueError(f"There is no scope {needs}.")
        self._needs = needs
        self._bit = scopes.bits_of([needs])

    async def log_in(self, stores: Stores, token: str | None, scope: Scope | None) -> tuple[Viewer, Marks]:
        access = tokens.access_of(token) if token else None
        if access is None:
            return await super().log_in(stores, token, scope)
        if access.expires <= time.time():
            raise Unauthorized("The token has expired.")
        viewer, marks = await self.check(stores, access.credential, None if access.as_visitor else scope)
        if access.scope_bits & self._bit != self._bit:
            raise scopes.InsufficientScope(self._needs)
        if access.as_visitor:
            return VISITOR, NO_MARKS
        return replace(viewer, is_admin=False) if viewer.is_admin else viewer, marks


def challenge(problem: Problem) -> Headers:
    """PRAW takes whatever follows the last `=` for the error, so nothing may come after it."""
    if isinstance(problem, Unauthorized):
        return [(b"www-authenticate", b'Bearer realm="hubbub", error="invalid_token"')]
    if isinstance(problem, scopes.InsufficientScope):
        return [(b"www-authenticate", b'Bearer realm="hubbub", error="insufficient_scope"')]
    return []
