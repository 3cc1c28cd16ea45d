"""What the gate needs to know of the items that a batch of votes is for, read in one statement."""

from collections.abc import Collection

from msgspec import Struct

from hubbub.features.access.gate import Home
from hubbub.features.communities import store as communities
from hubbub.infra.postgres import Sql

_READ = """
    WITH located AS MATERIALIZED (
        SELECT post_id, id FROM comment_posts WHERE id = ANY ($2::bigint[])
    ), items (post_id, comment_id, author_id, state, listed, community_id) AS MATERIALIZED (
        SELECT id, 0::bigint, author_id, state, listed, community_id FROM posts WHERE id = ANY ($1::bigint[])
        UNION ALL
        SELECT post_id, id, author_id, state, listed, community_id FROM located JOIN comments USING (post_id, id)
    )
    SELECT items.*, name, type, attrs @> '{"closed": true}' FROM items LEFT JOIN communities ON id = community_id
"""


class _Community(Struct, gc=False):
    id: int
    name: str
    type: str
    closed: bool


class Target(Struct, gc=False):
    post_id: int
    comment_id: int
    author_id: int | None
    state: str
    listed: bool
    home: Home


async def load(sql: Sql, post_ids: Collection[int], comment_ids: Collection[int]) -> dict[int, Target]:
    """Keyed by the item's own id."""
    rows = await sql.fetch(_READ, post_ids, comment_ids)
    profiles = await communities.by_ids(sql, {row[5] for row in rows if row[6] is None})
    found = {}
    for post_id, comment_id, author_id, state, listed, home_id, name, kind, closed in rows:
        home: Home | None = _Community(home_id, name, kind, closed) if name else profiles.get(home_id)
        if home is not None:
            found[comment_id or post_id] = Target(post_id, comment_id, author_id, state, listed, home)
    return found
