"""Fetching a community is authorising it: one that the viewer may not read looks missing."""

from hubbub.core.errors import NotFound
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts.rules import name_key
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.infra.batching import Batcher
from hubbub.infra.stores import Stores


async def community_named(stores: Stores, viewer: Viewer, name: str) -> Community:
    """Read from the database, so it is good for writes too. Call it before opening a transaction."""
    community = await stores.part(_name_batcher)(name)
    if community is None or not gate.can_read(viewer, community):
        raise NotFound("community")
    return community


async def community_to_moderate(stores: Stores, viewer: Viewer, name: str) -> Community:
    community = await community_named(stores, viewer, name)
    gate.enforce(gate.refusal_to_moderate(viewer, community))
    return community


def _name_batcher(stores: Stores) -> Batcher[str, Community | None]:
    async def load(names: list[str]) -> list[Community | None]:
        found = await communities.by_names(stores.db, names)
        return [found.get(name_key(name)) for name in names]

    return Batcher(load)
