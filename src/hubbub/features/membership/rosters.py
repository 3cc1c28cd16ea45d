"""The lists of people that a community's moderators keep."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from hubbub.core.cursors import CursorFormat
from hubbub.core.moments import moment_of, number_of
from hubbub.features.access.queries import community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.models import Account
from hubbub.features.communities import roles
from hubbub.features.communities.models import Community, Role, RoleHolder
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
    found, cursor = await holders(stores, viewer, name, which, limit=limit, after=after)
    return Roster(
        [Person(account.name, each.since, each.until, each.reason) for account, each in found], cursor
    )


async def holders(
    stores: Stores,
    viewer: Viewer,
    name: str,
    which: Role | Literal["requests"],
    *,
    limit: int,
    after: str | None = None,
    user: str = "",
) -> tuple[list[tuple[Account, RoleHolder]], str | None]:
    """Oldest first, which for moderators is seniority. With `user`, no holder of a role but that one."""
    community = await community_to_moderate(stores, viewer, name)
    since = moment_of(*_CURSOR.unpack(after)) if after else None
    only = None
    if user.strip():
        only = account.id if (account := await accounts.find(stores.db, user)) else 0
    if which == "requests":
        found = await join_requests.oldest(stores.db, community.id, since=since, limit=limit + 1)
    else:
        found = await roles.holders(stores.db, community.id, which, since=since, limit=limit + 1, only=only)
    cursor = _CURSOR.pack(number_of(found[limit - 1].since)) if len(found) > limit else None
    return await _with_accounts(stores, found[:limit]), cursor


async def appointments(stores: Stores, community: Community) -> list[tuple[Account, RoleHolder]]:
    """Its moderators, most senior first, whom anyone may know. The caller has fetched it through the gate."""
    return await _with_accounts(stores, await roles.holders(stores.db, community.id, "moderator"))


async def _with_accounts(stores: Stores, found: list[RoleHolder]) -> list[tuple[Account, RoleHolder]]:
    people = await accounts.by_ids(stores.db, [each.account_id for each in found])
    return [(people[each.account_id], each) for each in found if each.account_id in people]
