"""The request object that handlers take."""

from typing import Any, ClassVar

from litestar import Request

from hubbub.core.errors import Unauthorized
from hubbub.features.access import gate, limits
from hubbub.features.access.overlay import NO_SCOPE
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts.logins import client_of
from hubbub.features.accounts.tokens import Credential, credential_of
from hubbub.infra.keyed_hash import KeyedHash
from hubbub.infra.stores import Stores
from hubbub.web.addresses import origin_of
from hubbub.web.page_cache import Build, PageCache
from hubbub.web.replies import Reply
from hubbub.web.surfaces import Surface

MAX_BODY_BYTES = 1_000_000


class HubbubRequest(Request[Any, Any, Any]):
    """Each interface subclasses it with its own surface."""

    __slots__ = ()
    surface: ClassVar[Surface]

    @property
    def stores(self) -> Stores:
        stores: Stores = self.scope["litestar_app"].state["stores"]
        return stores

    @property
    def token(self) -> str | None:
        return self.surface.token_in(dict(self.scope["headers"]))

    @property
    def credential(self) -> Credential:
        """The login or token that the request came with. It is not checked here."""
        return credential_of(self.token or "")

    @property
    def device(self) -> str:
        """The name that a login made by this request is listed under."""
        return client_of(self.headers.get("user-agent", ""))

    async def viewer(self) -> Viewer:
        """Whoever is asking, logged in or not, for a read that no one shares."""
        return (await self.surface.log_in(self.stores, self.token, NO_SCOPE))[0]

    async def member(self) -> Viewer:
        """The logged-in account, as the database has it now."""
        viewer, _ = await self.surface.log_in(self.stores, self.token, None)
        if not viewer.id:
            raise Unauthorized("Log in first.")
        if self.method != "GET":
            await limits.spend_for_member(self.stores, viewer, "write")
        return viewer

    async def admin(self) -> Viewer:
        viewer = await self.member()
        gate.enforce(gate.refusal_to_administer(viewer))
        return viewer

    async def limit(self, action: limits.OpenAction, username: str = "") -> None:
        """For what takes no login. Raises RateLimited."""
        address = origin_of(self.stores, self.scope).address
        await limits.spend_for_address(self.stores, address, action, username)

    async def network(self) -> int:
        """A keyed hash of the caller's network."""
        stores = self.stores
        return await stores.part(KeyedHash).of(origin_of(stores, self.scope).network)

    async def page(self, build: Build, *, personal: bool = False) -> Reply[Any]:
        """Answers a GET through the page cache. `build` must not refer to the request."""
        return await self.stores.part(PageCache).serve(self.scope, self.surface, build, personal=personal)
