"""Accounts and communities for a newcomer to start with."""

from typing import NamedTuple

from hubbub.core.ids import MAX_ID
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import follows
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.models import Account
from hubbub.features.cards import queries as cards
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.features.listings.models import EVERYTHING, HOT
from hubbub.features.listings.reader import HEAD, ListingReader
from hubbub.infra.stores import Stores

SUGGESTED = 6
CONSIDERED = 60


class Suggestions(NamedTuple):
    accounts: list[Account]
    communities: list[Community]


async def suggestions(stores: Stores, viewer: Viewer) -> Suggestions:
    """The most followed accounts and then the authors of hot posts, and the largest communities."""
    hot = await stores.part(ListingReader).head(EVERYTHING, HOT, HEAD)
    posts = await cards.listed(stores, viewer, [entry[2] for entry in hot.entries])
    ids = [*await follows.most_followed(stores.db, CONSIDERED), *(p.author.id for p in posts if p.author)]
    ids = [
        id_
        for id_ in dict.fromkeys(ids)
        if not (id_ == viewer.id or viewer.follows(id_) or viewer.blocks(id_))
    ]
    found = await accounts.by_ids(stores.db, ids)
    people = [a for id_ in ids if (a := found.get(id_)) and a.state == "active" and not a.attrs.private]
    places = [
        community
        for community in await communities.largest(
            stores.db, below=(2**31 - 1, MAX_ID), words="", limit=CONSIDERED
        )
        if community.type != "private"
        and not (community.attrs.closed or community.attrs.nsfw or viewer.mutes(community.id))
        and community.id not in viewer.joined
    ]
    return Suggestions(people[:SUGGESTED], places[:SUGGESTED])
