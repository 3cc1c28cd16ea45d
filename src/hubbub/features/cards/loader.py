"""Loads cards in batches and keeps them briefly. What it returns has not passed the gate."""

import time
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from hubbub.core.ids import seconds_of
from hubbub.core.lru import Lru
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.erasure import those_withdrawn
from hubbub.features.accounts.models import Account
from hubbub.features.cards.models import Card
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.features.things import store as things
from hubbub.features.things.models import Thing
from hubbub.infra.batching import Batcher
from hubbub.infra.stores import Stores

# How long state and access are trusted, from the moment their read began.
TRUST_SECONDS = 2.0
CACHE_BYTES = 160 << 20
# Most cards are read once. Without this, they would fill the budget on any site, given time.
IDLE_SECONDS = 60
# A card's objects and usual renderings, apart from its text, which it holds as source, as HTML and rendered.
CARD_BYTES = 2500
TEXT_COPIES = 3
KEPT_COMMUNITIES = 20_000

Refs = Sequence[Sequence[int]]
Cards = dict[int, Card[Thing]]


class _Kept(Struct, gc=False):
    card: Card[Thing]
    read_began: float


class CardLoader:
    def __init__(self, stores: Stores) -> None:
        self._db = stores.db
        self._cache: Lru[int, _Kept] = Lru(CACHE_BYTES)
        stores.every(IDLE_SECONDS, self._cache.drop_idle)
        self._communities: Lru[int, Community] = Lru(KEPT_COMMUNITIES)
        self._read: Batcher[Refs, Cards] = Batcher(self._read_batch)

    async def load(self, refs: Refs, *, cached: bool) -> list[Card[Thing]]:
        """In the order asked for, without those that do not exist."""
        oldest = time.monotonic() - TRUST_SECONDS
        cards: list[Card[Thing] | None] = [None] * len(refs)
        missing = refs
        if cached:
            get = self._cache.get
            cards = [
                kept.card if (kept := get(ref[1] or ref[0])) and kept.read_began > oldest else None
                for ref in refs
            ]
            missing = [ref for ref, card in zip(refs, cards, strict=True) if card is None]
        if missing:
            read = await self._read(missing)
            cards = [card or read.get(ref[1] or ref[0]) for ref, card in zip(refs, cards, strict=True)]
        # The post is compared because an id of one kind, or of another thread, can be passed off as this one.
        return [card for ref, card in zip(refs, cards, strict=True) if card and _is_at(card.thing, ref)]

    async def _read_batch(self, asks: list[Refs]) -> list[Cards]:
        began = time.monotonic()
        refs = {(ref[0], ref[1]) for refs in asks for ref in refs}
        known = {ref: kept for ref in refs if (kept := self._cache.get(ref[1] or ref[0]))}
        async with self._db.connection() as conn:
            versions = await things.versions(conn, known)
            unchanged = {
                ref: thing
                for ref, kept in known.items()
                if versions.get((thing := kept.card.thing).id) == thing.version
            }
            found = [*unchanged.values(), *(await things.load(conn, refs - unchanged.keys())).values()]
            author_ids = {t.author_id for t in found if t.author_id}
            authors = await accounts.by_ids(conn, author_ids)
            withdrawn = await those_withdrawn(conn, author_ids - authors.keys())
            homes = self._one_copy_of(await communities.by_ids(conn, {t.community_id for t in found}))
        cards: Cards = {}
        for thing in found:
            if community := homes.get(thing.community_id):
                if thing.author_id in withdrawn:
                    thing = replace(thing, state="deleted", listed=False)
                cards[thing.id] = self._keep(thing, community, authors.get(thing.author_id or 0), began)
        return [cards] * len(asks)

    def _keep(self, thing: Thing, community: Community, author: Account | None, began: float) -> Card[Thing]:
        """A card that is unchanged stays, with its renderings."""
        hours = community.attrs.hide_scores_hours
        score_hidden = hours > 0 and time.time() < seconds_of(thing.id) + hours * 3600
        if kept := self._cache.get(thing.id):
            card = kept.card
            if (card.thing, card.community, card.author, card.score_hidden) == (
                thing,
                community,
                author,
                score_hidden,
            ):
                kept.read_began = began
                return card
        card = Card(thing, community, author, {}, False, score_hidden)
        self._cache.put(thing.id, _Kept(card, began), CARD_BYTES + TEXT_COPIES * len(thing.body_html))
        return card

    def _one_copy_of(self, found: dict[int, Community]) -> dict[int, Community]:
        """Cards that were read at different times share their community, and its description and rules."""
        for id_, community in found.items():
            if (kept := self._communities.get(id_)) == community:
                found[id_] = kept
            else:
                self._communities.put(id_, community, 1)
        return found


def _is_at(thing: Thing, ref: Sequence[int]) -> bool:
    return thing.post_id == ref[0] and ref[0] != ref[1]
