"""Who wears which flair in a community, for its moderators."""

from hubbub.core.cursors import CursorFormat
from hubbub.features.access.queries import community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.models import Account
from hubbub.features.communities import flair
from hubbub.features.communities.flair import Flair
from hubbub.infra.stores import Stores

_CURSOR = CursorFormat(b"W", "q")


async def page(
    stores: Stores, viewer: Viewer, name: str, *, user: str = "", limit: int, after: str | None = None
) -> tuple[list[tuple[Account, Flair | None]], str | None]:
    """Oldest account first. With `user`, that account alone, whether it wears any or not."""
    community = await community_to_moderate(stores, viewer, name)
    if user.strip():
        ids = [(await accounts.by_name(stores.db, user)).id]
    else:
        rows = await stores.db.fetch(
            "SELECT account_id FROM user_flair WHERE community_id = $1 AND account_id > $2 ORDER BY 1 LIMIT $3",
            community.id,
            _CURSOR.unpack(after)[0] if after else 0,
            limit + 1,
        )
        ids = [id_ for (id_,) in rows]
    people = await accounts.by_ids(stores.db, ids[:limit])
    worn = await flair.of_users(stores.db, [(id_, community.id) for id_ in people])
    found = [(people[id_], worn.get((id_, community.id))) for id_ in ids if id_ in people]
    return found, _CURSOR.pack(ids[limit - 1]) if len(ids) > limit else None
