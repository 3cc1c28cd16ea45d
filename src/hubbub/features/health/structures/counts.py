"""How many visible comments a post has, and how many members a community."""

from collections import Counter

from hubbub.core.ids import format_id
from hubbub.features.communities import store as communities
from hubbub.features.health.models import Structure
from hubbub.features.health.tables import TableCheck
from hubbub.features.things import changes
from hubbub.infra.postgres import Connection, Row
from hubbub.infra.stores import Stores

_COMMENTS = """
    SELECT id, num_comments, counted
    FROM {stretch}, LATERAL (SELECT count(*) AS counted FROM comments WHERE post_id = t.id AND listed) c
    WHERE num_comments <> counted
"""
# Subscriptions are keyed by account, so a stretch of communities is counted in one pass over them.
_MEMBERS = """
    SELECT id, sum(members), sum(counted), max(name) FROM (
        SELECT id, members, 0 AS counted, name FROM {stretch}
        UNION ALL
        SELECT community_id, 0, 1, NULL FROM subscriptions WHERE community_id > $1 AND community_id <= $2
    ) both_sides GROUP BY id HAVING sum(members) <> sum(counted) AND max(name) IS NOT NULL
"""


async def _mend_comments(_: Stores, conn: Connection, rows: list[Row]) -> None:
    await changes.add_to_comment_counts(conn, Counter({id_: counted - kept for id_, kept, counted in rows}))


async def _mend_members(_: Stores, conn: Connection, rows: list[Row]) -> None:
    for id_, kept, counted, _name in sorted(map(tuple, rows)):
        await communities.add_members(conn, id_, counted - kept)


STRUCTURES = [
    Structure(
        "comment counts",
        TableCheck(
            "posts",
            ["id"],
            1000,
            _COMMENTS,
            lambda row: f"{format_id('p', row[0])} counts {row[1]} comments and has {row[2]}",
            _mend_comments,
        ),
    ),
    Structure(
        "member counts",
        TableCheck(
            "communities",
            ["id"],
            5000,
            _MEMBERS,
            lambda row: f"r/{row[3]} counts {row[1]} members and has {row[2]}",
            _mend_members,
        ),
    ),
]
