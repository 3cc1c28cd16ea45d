"""The check that every admin function begins with."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores


def require_admin(viewer: Viewer) -> None:
    gate.enforce(gate.refusal_to_administer(viewer))


@asynccontextmanager
async def acting_as(stores: Stores, viewer: Viewer) -> AsyncIterator[Connection]:
    """The transaction of an admin's write, whose result they then see at once."""
    require_admin(viewer)
    async with stores.db.transaction() as conn:
        yield conn
        await accounts.touch(conn, viewer.id)
