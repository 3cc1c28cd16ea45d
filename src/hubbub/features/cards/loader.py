"""Loads cards in batches and keeps them briefly. What it returns has not passed the gate."""

import time
from collections.abc import Sequence

from msgspec.structs import replace

from hubbub.core.ids import seconds_of
from hubbub.core.lru import Lru
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.erasure import those_withdrawn
from hubbub.features.cards.models import Card
from hubbub.features.communities import store as communities
from hubbub.features.things import store as things
from hubbub.features.things.models import Thing
from hubbub.infra.batching import Batcher
from hubbub.infra.stores import Stores

# How long state and access are trusted, from the moment their read began.
TRUST_SECONDS = 2.0
CACHE_BYTES = 64 << 20
# A card's objects and usual renderings, apart from its text, which those renderings repeat.
CARD_BYTES = 3000
TEXT_COPIES = 4

Refs = Sequence[Sequence[int]]
Cards = dict[int, Card[Thing]]


class CardLoader:
    def __init__(self, stores: Stores) -> None:
        self._db = stores.db
        self._cache: Lru[int, tuple[Card[Thing], float]] = Lru(CACHE_BYTES)
        self._read: Batcher[Refs, Cards] = Batcher(self._read_batch)

    async def load(self, refs: Refs, *, cached: bool) -> list[Card[Thing]]:
        """In the order asked for, without those that do not exist."""
        oldest = time.monotonic() - TRUST_SECONDS
        cards: list[Card[Thing] | None] = [None] * len(refs)
        missing = refs
        if cached:
            get = self._cache.get
            cards = [
                kept[0] if (kept := get(ref[1] or ref[0])) and kept[1] > oldest else None for ref in refs
            ]
            missing = [ref for ref, card in zip(refs, cards, strict=True) if card is None]
        if missing:
            read = await self._read(missing)
            cards = [card or read.get(ref[1] or ref[0]) for ref, card in zip(refs, cards, strict=True)]
        # The post is compared because an id of one kind, or of another thread, can be passed off as this one.
        return [card for ref, card in zip(refs, cards, strict=True) if card and _is_at(card.thing, ref)]

    async def _read_batch(self, asks: list[Refs]) -> list[Cards]:
        began = time.monotonic()
        async with self._db.connection() as conn:
            found = await things.load(conn, {(ref[0], ref[1]) for refs in asks for ref in refs})
            author_ids = {t.author_id for t in found.values() if t.author_id}
            authors = await accounts.by_ids(conn, author_ids)
            withdrawn = await those_withdrawn(conn, author_ids - authors.keys())
            homes = await communities.by_ids(conn, {t.community_id for t in found.values()})
        cards: Cards = {}
        for id_, thing in found.items():
            community = homes.get(thing.community_id)
            if community is None:
                continue
            if thing.author_id in withdrawn:
                thing = replace(thing, state="deleted", listed=False)
            author = authors.get(thing.author_id or 0)
            hours = community.attrs.hide_scores_hours
            score_hidden = hours > 0 and time.time() < seconds_of(id_) + hours * 3600
            kept = self._cache.get(id_)
            card = kept[0] if kept else None
            if card is None or (card.thing, card.community, card.author, card.score_hidden) != (
                thing,
                community,
                author,
                score_hidden,
            ):
                card = Card(thing, community, author, {}, False, score_hidden)
            cards[id_] = card
            self._cache.put(id_, (card, began), CARD_BYTES + TEXT_COPIES * len(thing.body_html))
        return [cards] * len(asks)


def _is_at(thing: Thing, ref: Sequence[int]) -> bool:
    return thing.post_id == ref[0] and ref[0] != ref[1]
