"""The body that all viewers of a page share, and the overlay that makes it one viewer's."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from hubbub.features.access.overlay import MINE, NO_MARKS, Marks
from hubbub.features.access.viewer import VISITOR, Viewer
from hubbub.features.cards.models import Card
from hubbub.features.cards.views import is_filtered
from hubbub.features.things.models import Comment
from hubbub.features.threads.index import ThreadIndex
from hubbub.infra import cdn
from hubbub.web.pages import Page, rendering, scope_of
from hubbub.web.replies import GZIPPED, SMALLEST_TO_COMPRESS, Reply, accepts_gzip, gzip
from hubbub.web.surfaces import RequestHeaders, Surface

# A page with fewer items may be all that is left of a parent's replies, and is cheap to build again.
FEWEST_ON_A_CUT_PAGE = 100


class _Places(NamedTuple):
    """Where a viewer's overlay may go."""

    blanks: list[int]  # Indexes into the page's parts.
    cards: dict[int, int]  # The same, by item.
    by_author: dict[int | None, list[int]]  # Items.


class SharedBody:
    """Built for a visitor, so it holds nothing that anyone may not see."""

    def __init__(self, page: Page, surface: Surface, read_began: float) -> None:
        self.page = page
        self.read_began = read_began
        self._surface = surface
        pieces = page.for_viewer(VISITOR, NO_MARKS)
        self.body = b"".join(pieces)
        self._starts = [0, *accumulate(map(len, pieces))]
        self._cards = page.cards
        self.scope = scope_of(self._cards)
        self._withheld_in = {card.thing.community_id for card in page.withheld}
        self._communities = self._withheld_in | {card.thing.community_id for card in self._cards}
        if page.community:
            self._communities.add(page.community.id)
        # A profile's id is its owner's, and they may see all that is on it.
        self._would_see_more = {card.thing.author_id for card in page.withheld} | self._withheld_in

    @cached_property
    def _places(self) -> _Places:
        """Made for its first member. Most bodies have none."""
        places = _Places([], {}, {})
        for index, part in enumerate(self.page.parts):
            if type(part) is Card:
                if not part.is_placeholder:
                    places.cards[part.thing.id] = index
                    places.by_author.setdefault(part.thing.author_id, []).append(part.thing.id)
            elif type(part) is not bytes:
                places.blanks.append(index)
        return places

    def suits(self, viewer: Viewer, threads: ThreadIndex) -> bool:
        """Whether this member would see the same items as a visitor. If in any doubt, no."""
        if viewer.uncached or viewer.is_admin or viewer.id in self._would_see_more:
            return False
        if viewer.fresh and any(self._could_hold(ref, threads) for ref in viewer.fresh):
            return False
        if viewer.moderates or viewer.approved or viewer.bans:
            if not self._communities.isdisjoint([*viewer.moderates, *viewer.bans]):
                return False
            community = self.page.community
            if not self._withheld_in.isdisjoint(viewer.approved) or (
                community and community.id in viewer.approved
            ):
                return False
        filters = viewer.filters
        return filters is None or not any(is_filtered(viewer, filters, card) for card in self._cards)

    def _could_hold(self, ref: Sequence[int], threads: ThreadIndex) -> bool:
        """Whether an author's new item could belong on this page. A reply that is behind a cut does not."""
        if ref[0] != self.page.thread:
            return not self.page.thread
        if len(self._places.cards) < FEWEST_ON_A_CUT_PAGE:
            return True
        parent = threads.settled_parent(ref[0], ref[1])
        return parent is None or parent in self._comments_and_parents

    @cached_property
    def _comments_and_parents(self) -> set[int | None]:
        comments = [card.thing for card in self._cards if isinstance(card.thing, Comment)]
        return {id_ for comment in comments for id_ in (comment.id, comment.parent_id)}

    def with_overlay(self, viewer: Viewer, marks: Marks) -> bytes:
        """Only the parts that differ for this viewer are touched."""
        blanks, card_at, by_author = self._places
        own = by_author.get(viewer.id, ())
        if not (marks or own or blanks):
            return self.body
        parts: Any = self.page.parts
        swaps = {index: parts[index](viewer) for index in blanks}
        for item_id in (*marks, *own):
            if (index := card_at.get(item_id)) is not None:
                mine = marks.get(item_id, 0) | (MINE if item_id in own else 0)
                swaps[index] = rendering(parts[index], self.page.render, mine)
        if not swaps:
            return self.body
        pieces: list[bytes | memoryview] = []
        body, done = memoryview(self.body), 0
        for index in sorted(swaps):
            pieces += (body[done : self._starts[index]], swaps[index])
            done = self._starts[index + 1]
        pieces.append(body[done:])
        return b"".join(pieces)

    def public_reply(self, request_headers: RequestHeaders) -> Reply[Any]:
        known = request_headers.get(b"if-none-match")
        if known is not None and self._tag in known:
            return Reply(304, self._headers)
        return self._gzipped if accepts_gzip(request_headers) else self._plain

    @cached_property
    def _tag(self) -> bytes:
        return b'"%s"' % hashlib.sha1(self.body, usedforsecurity=False).hexdigest()[:20].encode()

    @cached_property
    def _headers(self) -> list[tuple[bytes, bytes]]:
        posts = self.scope.post_ids or filter(None, [self.page.thread])
        return [
            *self._surface.public_headers,
            (b"etag", b"W/" + self._tag),
            cdn.header(posts, self._communities),
        ]

    @cached_property
    def _plain(self) -> Reply[Any]:
        return Reply(200, self._headers, self.body)

    @cached_property
    def _gzipped(self) -> Reply[Any]:
        if len(self.body) < SMALLEST_TO_COMPRESS:
            return self._plain
        return Reply(200, [*self._headers, GZIPPED], gzip(self.body, level=2))
