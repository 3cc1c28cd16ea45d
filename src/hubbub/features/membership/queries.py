"""The directory of communities, and who runs them."""

from hubbub.core import text
from hubbub.core.cursors import CursorFormat
from hubbub.core.ids import MAX_ID
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.models import Account
from hubbub.features.communities import roles
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.infra.batching import Batcher
from hubbub.infra.stores import Stores

MAX_WORDS = 100
MAX_READS = 10

_CURSOR = CursorFormat(b"C", "iq")


async def directory(
    stores: Stores, viewer: Viewer, *, words: str = "", limit: int, after: str | None = None
) -> tuple[list[Community], str | None]:
    """The communities that the viewer may read, largest first, and the cursor of the next page."""
    words = text.line("q", words, most=MAX_WORDS)
    members, id_ = _CURSOR.unpack(after) if after else (2**31 - 1, MAX_ID)
    shown: list[Community] = []
    for _ in range(MAX_READS):
        found = await communities.largest(stores.db, below=(members, id_), words=words, limit=2 * limit)
        shown += [community for community in found if gate.can_read(viewer, community)]
        if len(shown) > limit:
            return shown[:limit], _CURSOR.pack(shown[limit - 1].members, shown[limit - 1].id)
        if len(found) < 2 * limit:
            return shown, None
        members, id_ = found[-1].members, found[-1].id
    return shown, _CURSOR.pack(members, id_)


async def moderators(stores: Stores, community: Community) -> list[Account]:
    """Most senior first. The caller has fetched the community through the gate."""
    return await stores.part(_moderator_batcher)(community.id)


def _moderator_batcher(stores: Stores) -> Batcher[int, list[Account]]:
    async def read(community_ids: list[int]) -> list[list[Account]]:
        async with stores.db.connection() as conn:
            teams = await roles.moderators_of(conn, set(community_ids))
            found = await accounts.by_ids(conn, {id_ for team in teams.values() for id_ in team})
        return [[found[id_] for id_ in teams.get(each, ()) if id_ in found] for each in community_ids]

    return Batcher(read)
