"""Who is asking."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from datetime import datetime
from types import MappingProxyType

from msgspec import Struct

from hubbub.core.ids import EPOCH
from hubbub.features.accounts.models import AccountAttrs, AccountState

NONE: frozenset[int] = frozenset()
NO_BANS: Mapping[int, float] = MappingProxyType({})


class Filters(Struct, frozen=True, gc=False):
    """What a member asked not to see."""

    accounts: frozenset[int]
    communities: frozenset[int]
    posts: frozenset[int]
    words: re.Pattern[str] | None
    nsfw: bool


class Viewer(Struct, frozen=True, kw_only=True, gc=False):
    """An account and its standing, checked against the database when this request began."""

    id: int = 0  # 0 when logged out.
    name: str = ""
    state: AccountState = "active"
    is_admin: bool = False
    created_at: datetime = EPOCH
    attrs: AccountAttrs = AccountAttrs()
    version: int = 0
    joined: Sequence[int] = ()  # Newest first.
    following: Sequence[int] = ()  # By rising id.
    following_version: int = 0
    requested: frozenset[int] = NONE  # Private accounts that have yet to answer its request to follow.
    moderates: frozenset[int] = NONE
    approved: frozenset[int] = NONE
    bans: Mapping[int, float] = NO_BANS  # Community to the Unix time at which the ban ends.
    filters: Filters | None = None
    unread: int = 0
    # It has just changed something, so no cached copy will do.
    uncached: bool = False
    # Its new items, as (post id, comment id or 0), which shared lists may not hold yet.
    fresh: Sequence[Sequence[int]] = ()

    def follows(self, account_id: int) -> bool:
        index = bisect_left(self.following, account_id)
        return index < len(self.following) and self.following[index] == account_id

    def blocks(self, account_id: int) -> bool:
        return self.filters is not None and account_id in self.filters.accounts

    def mutes(self, community_id: int) -> bool:
        return self.filters is not None and community_id in self.filters.communities


VISITOR = Viewer()
