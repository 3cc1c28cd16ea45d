"""Where a link has been posted before."""

from hubbub.core.links import parse_link
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import PostCard
from hubbub.features.things import store as things
from hubbub.infra.stores import Stores

# No index holds every link, so only the latest posts of its domain are looked at.
POSTS_OF_DOMAIN = 10_000


async def earlier_posts(stores: Stores, viewer: Viewer, community_id: int, url: str) -> list[PostCard]:
    """The newest few in this community that the viewer may see. `url` is as it was typed."""
    ids = await things.posts_with_url(stores.db, community_id, parse_link(url).url)
    return await cards.listed_posts(stores, viewer, ids)


async def posts_of_link(stores: Stores, viewer: Viewer, url: str, limit: int) -> list[PostCard]:
    """In any community, newest first."""
    link = parse_link(url)
    rows = await stores.db.fetch(
        """
        SELECT id FROM (SELECT id, url, listed FROM posts WHERE domain = $1 ORDER BY id DESC LIMIT $3) AS latest
        WHERE url = $2 AND listed ORDER BY id DESC LIMIT $4
        """,
        link.domain,
        link.url,
        POSTS_OF_DOMAIN,
        limit,
    )
    return await cards.listed_posts(stores, viewer, [id_ for (id_,) in rows])
