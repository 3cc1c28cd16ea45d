"""Where a link has been posted before."""

from hubbub.core.links import parse_link
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import PostCard
from hubbub.features.things import store as things
from hubbub.infra.stores import Stores


async def earlier_posts(stores: Stores, viewer: Viewer, community_id: int, url: str) -> list[PostCard]:
    """The newest few in this community that the viewer may see. `url` is as it was typed."""
    ids = await things.posts_with_url(stores.db, community_id, parse_link(url).url)
    return await cards.listed_posts(stores, viewer, ids)
