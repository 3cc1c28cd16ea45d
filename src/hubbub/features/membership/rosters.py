"""The lists of people that a community's moderators keep."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from hubbub.core.cursors import CursorFormat
from hubbub.core.moments import moment_of, number_of
from hubbub.features.access.queries import community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.communities import roles
from hubbub.features.communities.models import Role
from hubbub.features.membership import join_requests
from hubbub.infra.stores import Stores

_CURSOR = CursorFormat(b"R", "q")


class Person(Struct):
    user: str
    since: datetime
    until: datetime | None
    reason: str  # Of a ban, or the message that came with a request.


class Roster(Struct):
    items: list[Person]
    after: str | None


async def roster(
    stores: Stores,
    viewer: Viewer,
    name: str,
    which: Role | Literal["requests"],
    *,
    limit: int,
    after: str | None = None,
) -> Roster:
    """Oldest first, which for moderators is seniority."""
    community = await community_to_moderate(stores, viewer, name)
    since = moment_of(*_CURSOR.unpack(after)) if after else None
    if which == "requests":
        found = await join_requests.oldest(stores.db, community.id, since=since, limit=limit + 1)
    else:
        found = await roles.holders(stores.db, community.id, which, since=since, limit=limit + 1)
    people = await accounts.by_ids(stores.db, [each.account_id for each in found])
    return Roster(
        [
            Person(people[each.account_id].name, each.since, each.until, each.reason)
            for each in found[:limit]
            if each.account_id in people
        ],
        _CURSOR.pack(number_of(found[limit - 1].since)) if len(found) > limit else None,
    )
