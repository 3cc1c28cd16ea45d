"""The site's own settings."""

import time
from typing import Literal

from msgspec import Struct

from hubbub.infra.settings import Signup


class Site(Struct, frozen=True, kw_only=True):
    name: str
    signup: Signup
    community_creators: Literal["members", "admins"] = "members"
    has_sample_content: bool = False
    hold_new_accounts: bool = False  # During a spam wave, their posts and comments wait for a moderator.
    launch_until: float = 0  # A Unix time.

    def exempts(self, invite: int | None) -> bool:
        """On moving day, invited members skip the checks on age, karma and new accounts."""
        return invite is not None and time.time() < self.launch_until
