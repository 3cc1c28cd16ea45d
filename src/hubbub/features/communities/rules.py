"""What makes a community's name and settings acceptable."""

import re

from hubbub.core.errors import Invalid

MAX_TITLE = 100
MAX_DESCRIPTION = 5120
MAX_RULES = 25
MAX_RULE_TITLE = 100
MAX_RULE_DESCRIPTION = 1000
MAX_HIDE_SCORES_HOURS = 48
# Of what is said with a report, a removal, a ban or a request to join.
MAX_REASON = 500

_NAME = re.compile(r"[A-Za-z0-9_]{3,21}")
# These are addresses of the site, or break the way Reddit clients read a permalink.
RESERVED_NAMES = frozenset({"all", "mod", "popular", "friends", "comments", "gallery"})


def check_name(typed: str) -> str:
    name = typed.strip()
    if not _NAME.fullmatch(name):
        raise Invalid("name", "A community's name is 3 to 21 ASCII letters, digits or _.")
    if name.lower() in RESERVED_NAMES:
        raise Invalid("name", f"The name {name} is reserved.")
    return name
