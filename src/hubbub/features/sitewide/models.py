"""The site's own settings."""

from typing import Literal

from msgspec import Struct

from hubbub.infra.settings import Signup


class Site(Struct, frozen=True, kw_only=True):
    name: str
    signup: Signup
    community_creators: Literal["members", "admins"] = "members"
    has_sample_content: bool = False
