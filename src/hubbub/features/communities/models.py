"""Communities."""

from datetime import datetime
from typing import Literal, Self

from msgspec import Struct

from hubbub.features.accounts.models import Account

# Anyone reads a restricted community but only approved members post. Only they read a private one.
CommunityType = Literal["public", "restricted", "private"]
Role = Literal["moderator", "approved", "banned", "muted"]


class Rule(Struct, frozen=True, gc=False):
    title: str
    description: str = ""


class CommunityAttrs(Struct, frozen=True, gc=False):
    title: str = ""
    description: str = ""
    description_html: str = ""
    rules: tuple[Rule, ...] = ()
    icon: int | None = None
    nsfw: bool = False
    imported: bool = False
    closed: bool = False  # By an admin: nobody else reads or writes it.
    pinned: tuple[int, ...] = ()
    hide_scores_hours: int = 0
    automod_version: int = 0  # Of the config in force, or 0 when it has no rules.


class Community(Struct, frozen=True, gc=False):
    id: int
    name: str
    type: CommunityType
    members: int
    created_at: datetime
    attrs: CommunityAttrs
    version: int  # Every change to the others raises it.
    is_profile: bool = False

    @classmethod
    def profile_of(cls, account: Account) -> Self:
        """A profile holds posts as a community does, under its account's id, so one gate serves both."""
        kind: CommunityType = "private" if account.attrs.private else "restricted"
        return cls(
            account.id,
            account.name,
            kind,
            0,
            account.created_at,
            CommunityAttrs(),
            account.version,
            is_profile=True,
        )

    @property
    def closed(self) -> bool:
        return self.attrs.closed

    @property
    def path(self) -> str:
        return f"/u/{self.name}/" if self.is_profile else f"/r/{self.name}/"


class RoleHolder(Struct, frozen=True):
    account_id: int
    since: datetime
    until: datetime | None
    reason: str
    note: str = ""  # For moderators alone.
