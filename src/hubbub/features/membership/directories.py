"""Communities by their ids, names or age. Those that the viewer may not read are left out."""

from collections.abc import Collection, Sequence

from hubbub.core.cursors import CursorFormat
from hubbub.core.ids import MAX_ID
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts.rules import name_key
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.infra.stores import Stores

_CURSOR = CursorFormat(b"D", "q")


async def communities_among(stores: Stores, viewer: Viewer, ids: Sequence[int]) -> list[Community]:
    """In the order given, and without profiles."""
    found = await communities.by_ids(stores.db, set(ids))
    return _readable(viewer, [found.get(id_) for id_ in ids])


async def communities_called(stores: Stores, viewer: Viewer, names: Sequence[str]) -> list[Community]:
    found = await communities.by_names(stores.db, names) if names else {}
    return _readable(viewer, [found.get(name_key(name)) for name in names])


async def newest(
    stores: Stores,
    viewer: Viewer,
    among: Collection[int] | None = None,
    *,
    limit: int,
    after: str | None = None,
) -> tuple[list[Community], str | None]:
    """Of those with these ids, or of all. A page may be short though more follow."""
    below = _CURSOR.unpack(after)[0] if after else MAX_ID
    if among is None:
        query = "SELECT id FROM communities WHERE id < $1 ORDER BY id DESC LIMIT $2"
        ids = [id_ for (id_,) in await stores.db.fetch(query, below, limit + 1)]
    else:
        ids = sorted((id_ for id_ in among if id_ < below), reverse=True)
    cursor = _CURSOR.pack(ids[limit - 1]) if len(ids) > limit else None
    return await communities_among(stores, viewer, ids[:limit]), cursor


def _readable(viewer: Viewer, found: list[Community | None]) -> list[Community]:
    return [each for each in found if each and not each.is_profile and gate.can_read(viewer, each)]
