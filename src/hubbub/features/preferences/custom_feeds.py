"""A member's named sets of communities. Nobody else sees them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from hubbub.core.errors import Conflict, Invalid, NotFound
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.rules import name_key
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.features.preferences import store
from hubbub.infra.stores import Stores

MAX_FEEDS = 50
MAX_COMMUNITIES = 50

_NAME = re.compile(r"[a-z0-9_-]{1,30}")
_PREFIX = re.compile(r"^/?r/", re.IGNORECASE)


class CustomFeed(NamedTuple):
    name: str
    communities: list[Community]  # Those that the viewer may read now.


async def put(stores: Stores, viewer: Viewer, name: str, community_names: Sequence[str]) -> str:
    """Creates or replaces a feed, and returns its name as stored."""
    key = name.strip().lower()
    if not _NAME.fullmatch(key):
        raise Invalid("name", "A feed's name is 1 to 30 letters, digits, _ and -.")
    names = list(dict.fromkeys(_PREFIX.sub("", each.strip()).rstrip("/") for each in community_names))
    if not 1 <= len(names) <= MAX_COMMUNITIES:
        raise Invalid("communities", f"A feed holds 1 to {MAX_COMMUNITIES} communities.")
    found = await communities.by_names(stores.db, names)
    ids = []
    for each in names:
        community = found.get(name_key(each))
        if community is None or not gate.can_read(viewer, community):
            raise Invalid("communities", f"There is no community named {each[:50]}.")
        ids.append(community.id)
    async with stores.db.transaction() as conn:
        await accounts.touch(conn, viewer.id)
        await store.put_custom_feed(conn, viewer.id, key, list(dict.fromkeys(ids)))
        if len(await store.custom_feeds(conn, viewer.id)) > MAX_FEEDS:
            raise Conflict(f"You can have at most {MAX_FEEDS} custom feeds.")
    return key


async def remove(stores: Stores, viewer: Viewer, name: str) -> None:
    await store.remove_custom_feed(stores.db, viewer.id, (await named(stores, viewer, name)).name)


async def every(stores: Stores, viewer: Viewer) -> list[CustomFeed]:
    return await _readable(stores, viewer, await store.custom_feeds(stores.db, viewer.id))


async def named(stores: Stores, viewer: Viewer, name: str) -> CustomFeed:
    key, feeds = name.strip().lower(), await store.custom_feeds(stores.db, viewer.id)
    if key not in feeds:
        raise NotFound("feed")
    return (await _readable(stores, viewer, {key: feeds[key]}))[0]


async def _readable(stores: Stores, viewer: Viewer, feeds: dict[str, list[int]]) -> list[CustomFeed]:
    found = await communities.by_ids(stores.db, {id_ for ids in feeds.values() for id_ in ids})
    return [
        CustomFeed(name, [found[id_] for id_ in ids if id_ in found and gate.can_read(viewer, found[id_])])
        for name, ids in feeds.items()
    ]
