"""Loads cards in batches and keeps them briefly. What it returns has not passed the gate."""

import time
from collections.abc import Iterable, Sequence
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from hubbub.core.ids import seconds_of
from hubbub.core.lru import Lru
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.erasure import those_withdrawn
from hubbub.features.accounts.models import Account
from hubbub.features.cards import versions
from hubbub.features.cards.models import Card
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.features.things import store as things
from hubbub.features.things.models import Thing
from hubbub.infra.batching import Batcher
from hubbub.infra.postgres import Connection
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
Row = TypeVar("Row", bound=Thing | Account | Community)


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
        began, get = time.monotonic(), self._cache.get
        wanted = {(ref[0], ref[1]): get(ref[1] or ref[0]) for refs in asks for ref in refs}
        cards: Cards = {}
        async with self._db.connection() as conn:
            present = await versions.behind(conn, [kept.card for kept in wanted.values() if kept])
            doubtful: dict[tuple[int, int], Card[Thing] | None] = {}
            for ref, kept in wanted.items():
                if kept and present.confirm(card := kept.card) and not _is_due_to_show_score(card):
                    kept.read_began = began
                    cards[card.thing.id] = card
                else:
                    doubtful[ref] = kept.card if kept else None
            if doubtful:
                for card in await self._put_together(conn, doubtful, present):
                    cards[card.thing.id] = self._keep(card, began)
        return [cards] * len(asks)

    async def _put_together(
        self, conn: Connection, wanted: dict[tuple[int, int], Card[Thing] | None], present: versions.Versions
    ) -> list[Card[Thing]]:
        """Of a card that was kept, only the parts that have changed are read."""
        old = [card for card in wanted.values() if card]
        found = _unchanged((card.thing for card in old), present.items)
        authors = _unchanged((card.author for card in old if card.author), present.owners)
        homes = _unchanged((card.community for card in old), present.owners)
        found |= await things.load(conn, [ref for ref in wanted if (ref[1] or ref[0]) not in found])
        author_ids = {thing.author_id for thing in found.values() if thing.author_id}
        authors |= await accounts.by_ids(conn, author_ids - authors.keys())
        withdrawn = await those_withdrawn(conn, author_ids - authors.keys())
        home_ids = {thing.community_id for thing in found.values()}
        homes |= self._one_copy_of(await communities.by_ids(conn, home_ids - homes.keys()))
        return [
            Card(
                replace(thing, state="deleted", listed=False) if thing.author_id in withdrawn else thing,
                home,
                authors.get(thing.author_id or 0),
                {},
                score_hidden=_hides_score(home, thing),
            )
            for thing in found.values()
            if (home := homes.get(thing.community_id))
        ]

    def _keep(self, card: Card[Thing], began: float) -> Card[Thing]:
        """A card that is unchanged stays, with its renderings."""
        kept = self._cache.get(card.thing.id)
        if kept and replace(card, rendered=kept.card.rendered) == kept.card:
            kept.read_began = began
            return kept.card
        self._cache.put(
            card.thing.id, _Kept(card, began), CARD_BYTES + TEXT_COPIES * len(card.thing.body_html)
        )
        return card

    def _one_copy_of(self, found: dict[int, Community]) -> dict[int, Community]:
        """Cards that were read at different times share their community, and its description and rules."""
        for id_, community in found.items():
            if (kept := self._communities.get(id_)) == community:
                found[id_] = kept
            else:
                self._communities.put(id_, community, 1)
        return found


def _unchanged(rows: Iterable[Row], present: dict[int, int]) -> dict[int, Row]:
    return {row.id: row for row in rows if present.get(row.id) == row.version}


def _hides_score(home: Community, thing: Thing) -> bool:
    hours = home.attrs.hide_scores_hours
    return hours > 0 and time.time() < seconds_of(thing.id) + hours * 3600


def _is_due_to_show_score(card: Card[Thing]) -> bool:
    return card.score_hidden and not _hides_score(card.community, card.thing)


def _is_at(thing: Thing, ref: Sequence[int]) -> bool:
    return thing.post_id == ref[0] and ref[0] != ref[1]
