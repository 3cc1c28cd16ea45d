"""Where a member's karma came from. Only its total is kept, so this is worked out from their latest items."""

from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts.models import Karma
from hubbub.features.communities.models import Community
from hubbub.features.membership.directories import communities_among
from hubbub.infra.stores import Stores

ITEMS_READ = 1000


async def karma_by_community(stores: Stores, viewer: Viewer) -> list[tuple[Community, Karma]]:
    """Most first. An item's karma is taken to be its score, less its author's own vote."""
    earned = []
    for table in ("posts", "comments"):
        rows = await stores.db.fetch(
            f"""
            SELECT community_id, sum(ups - downs - 1) FROM (
                SELECT community_id, ups, downs FROM {table} WHERE author_id = $1 ORDER BY id DESC LIMIT $2
            ) AS latest GROUP BY 1
            """,
            viewer.id,
            ITEMS_READ,
        )
        earned.append({row[0]: int(row[1]) for row in rows})
    posts, comments = earned
    homes = await communities_among(stores, viewer, list(posts | comments))
    found = [(home, Karma(posts.get(home.id, 0), comments.get(home.id, 0))) for home in homes]
    return sorted(found, key=lambda pair: -pair[1].total)
