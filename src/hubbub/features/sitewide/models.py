"""The site's own settings."""

import time
from typing import Literal

from msgspec import Struct

from hubbub.infra.settings import Signup

Creators = Literal["members", "admins"]


class Site(Struct, frozen=True, kw_only=True):
    name: str
    signup: Signup
    signups_paused: bool = False  # Whatever the mode, and even with an invite.
    community_creators: Creators = "members"
    has_sample_content: bool = False
    hold_new_accounts: bool = False  # During a spam wave, their posts and comments wait for a moderator.
    launch_until: float = 0  # A Unix time.

    def exempts(self, invite: int | None) -> bool:
        """On moving day, invited members skip the checks on age, karma and new accounts."""
        return invite is not None and time.time() < self.launch_until
