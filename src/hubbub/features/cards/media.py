"""Who may see an upload: whoever may see what it belongs to."""

import time
from typing import NamedTuple

from hubbub.core.lru import Lru
from hubbub.features.access import gate
from hubbub.features.access.viewer import VISITOR, Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.loader import TRUST_SECONDS, CardLoader
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.features.media import store as uploads
from hubbub.features.media.models import Media
from hubbub.infra.batching import Batcher
from hubbub.infra.stores import Stores

KEPT_UPLOADS = 10_000


class _Found(NamedTuple):
    media: Media
    holder: Community | None  # An icon's community, or an avatar's profile.
    read_began: float


class MediaGate:
    """A page's thumbnails share one read, and the cards that the page itself has just loaded."""

    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._kept: Lru[int, _Found] = Lru(KEPT_UPLOADS)
        self._read: Batcher[int, _Found | None] = Batcher(self._read_batch)

    async def public(self, media_id: int) -> tuple[Media, int] | None:
        """The upload and its community's id, if anyone at all may see it. So most requests need no login."""
        found = await self._find(media_id)
        if found is None:
            return None
        media = found.media
        if media.purpose == "post":
            posts = await self._stores.part(CardLoader).load([(media.used_by or 0, 0)], cached=True)
            shown_in = [
                card.community for card in posts if gate.can_open(VISITOR, card.thing, card.community)
            ]
            return (media, shown_in[0].id) if shown_in else None
        return (media, media.used_by) if media.used_by and _may_see_picture(VISITOR, found) else None

    async def opened(self, viewer: Viewer, media_id: int) -> Media | None:
        found = await self._find(media_id)
        if found is None:
            return None
        media = found.media
        if media.purpose == "post":
            return media if await cards.opened(self._stores, viewer, [(media.used_by or 0, 0)]) else None
        return media if _may_see_picture(viewer, found) else None

    async def _find(self, media_id: int) -> _Found | None:
        kept = self._kept.get(media_id)
        if kept and kept.read_began > time.monotonic() - TRUST_SECONDS:
            return kept
        return await self._read(media_id)

    async def _read_batch(self, ids: list[int]) -> list[_Found | None]:
        began = time.monotonic()
        async with self._stores.db.connection() as conn:
            ready = (await uploads.ready(conn, set(ids))).values()
            holders = await communities.by_ids(
                conn, {m.used_by for m in ready if m.used_by and m.purpose != "post"}
            )
        found = {media.id: _Found(media, holders.get(media.used_by or 0), began) for media in ready}
        for media_id, each in found.items():
            if each.media.purpose:  # An unused one may be posted at any moment.
                self._kept.put(media_id, each, 1)
        return [found.get(media_id) for media_id in ids]


def _may_see_picture(viewer: Viewer, found: _Found) -> bool:
    media, holder, _ = found
    if media.purpose is None:
        return media.owner_id == viewer.id
    # An avatar goes wherever its account's name does, even if the profile's posts are private.
    return holder is not None and (media.purpose == "avatar" or gate.can_read(viewer, holder))
