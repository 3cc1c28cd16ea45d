"""Loads accounts as Viewers."""

import math
import re
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection

from hubbub.features.access.viewer import NO_BANS, NONE, Filters, Viewer
from hubbub.features.accounts.store import read_attrs
from hubbub.infra.postgres import Row, Sql

# Citus cannot pass rows inside an array, so a role or a filter is an array of numbers that starts with its kind.
_KINDS = ("moderator", "approved", "banned", "account", "community", "post", "muted")
_KIND = f"array_position(ARRAY{list(_KINDS)}, {{}}) - 1"
# Citus narrows the shards only if each subquery names them too.
OWN_ROWS = "account_id = a.id AND on_shards_of(account_id, $1::bigint[])"
# An account that it has only asked to follow comes back as a negative id.
_LOAD = f"""
    SELECT id, name, state, is_admin, created_at, attrs, version,
        ARRAY(SELECT community_id FROM subscriptions WHERE {OWN_ROWS} ORDER BY created_at DESC),
        ARRAY(
            SELECT ARRAY[{_KIND.format("role")}, community_id, (date_part('epoch', expires_at) * 1e6)::bigint]
            FROM roles WHERE {OWN_ROWS}
        ),
        ARRAY(SELECT ARRAY[{_KIND.format("kind")}, target_id] FROM filters WHERE {OWN_ROWS}),
        ARRAY(SELECT CASE WHEN pending THEN -other_id ELSE other_id END FROM following WHERE {OWN_ROWS}),
        coalesce((SELECT version FROM follow_counts WHERE {OWN_ROWS}), 0)
    FROM accounts a WHERE id = ANY ($1::bigint[]) AND state NOT IN ('deleted', 'imported')
"""
# Scripts written without spaces, in which a word has no edges to find.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")


async def load_viewers(sql: Sql, account_ids: Collection[int]) -> dict[int, Viewer]:
    return {row[0]: _viewer(row) for row in await sql.fetch(_LOAD, account_ids)}


def size_of(viewer: Viewer) -> int:
    """Roughly, in bytes."""
    ids = len(viewer.moderates) + len(viewer.approved) + len(viewer.bans) + len(viewer.requested)
    if filters := viewer.filters:
        ids += len(filters.accounts) + len(filters.communities) + len(filters.posts)
    return 1050 + 8 * (len(viewer.joined) + len(viewer.following)) + 80 * ids


def _viewer(row: Row) -> Viewer:
    id_, name, state, is_admin, created_at, raw_attrs, version, joined, roles, filtered, follows, changes = (
        row
    )
    attrs = read_attrs(raw_attrs)
    ids: defaultdict[str, list[int]] = defaultdict(list)
    for kind, target_id, *_ in (*roles, *filtered):
        ids[_KINDS[kind]].append(target_id)

    def of(kind: str) -> frozenset[int]:
        return frozenset(ids[kind]) if kind in ids else NONE

    follows.sort()
    asked = bisect_left(follows, 0)
    bans = {home: ends / 1e6 if ends else math.inf for role, home, ends in roles if _KINDS[role] == "banned"}
    filters = None
    if filtered or attrs.muted_words or attrs.hide_nsfw:
        filters = Filters(
            of("account"), of("community"), of("post"), _any_of(attrs.muted_words), attrs.hide_nsfw
        )
    return Viewer(
        id=id_,
        name=name,
        state=state,
        is_admin=is_admin,
        created_at=created_at,
        attrs=attrs,
        version=version,
        joined=array("q", joined),
        following=array("q", follows[asked:]),
        following_version=changes,
        requested=frozenset(-id_ for id_ in follows[:asked]) if asked else NONE,
        moderates=of("moderator"),
        approved=of("approved"),
        bans=bans or NO_BANS,
        filters=filters,
    )


def _any_of(words: Collection[str]) -> re.Pattern[str] | None:
    """Whole words only: muting "ass" must not hide "classic"."""
    patterns = [re.escape(w) if _UNSPACED.search(w) else rf"(?<!\w){re.escape(w)}(?!\w)" for w in words]
    return re.compile("|".join(patterns), re.IGNORECASE) if patterns else None
