"""Puts the table's requests into the terms of Reddit's API, and its answers back into ours."""

import json
import re
from functools import cache

from hubbub.core.ids import to_base36

# What Reddit tells in a form error, with status 200.
STATUSES = {
    **dict.fromkeys(("SUBREDDIT_NOTALLOWED", "THREAD_LOCKED", "NO_INVITE_FOUND"), 403),
    **dict.fromkeys(("SUBREDDIT_NOEXIST", "DELETED_LINK", "DELETED_COMMENT", "USER_DOESNT_EXIST"), 404),
}


@cache
def _community(site, name):
    rows = site.sql("SELECT id FROM communities WHERE name = $1", name)
    return f"t5_{to_base36(rows[0][0] if rows else 1)}"


def to_reddit(site, text):
    text = re.sub(r"\bt5_(\w+)", lambda found: _community(site, found[1]), text)
    return re.sub(
        r"\b([pc])_(?=[0-9a-z]{8,13}\b)(?![0-9a-f]{8}\b)",
        lambda found: {"p": "t3_", "c": "t1_"}[found[1]],
        text,
    )


def request_for(site, address, body):
    """With `.json`, so that it is the same address for a visitor."""
    path, _, query = address.partition("?")
    return f"{path}.json?{to_reddit(site, query)}", to_reddit(site, body)


def from_reddit(status, text):
    if text.startswith('{"json":{"errors":[['):
        status = STATUSES.get(json.loads(text)["json"]["errors"][0][0], 422)
    return status, text.replace('"t3_', '"p_').replace('"t1_', '"c_')
