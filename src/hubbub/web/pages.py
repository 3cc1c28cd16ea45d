"""A page as parts: fixed bytes, cards, and blanks that each viewer fills differently."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import count
from typing import Any, TypeAlias

from msgspec import Struct

from hubbub.features.access import gate
from hubbub.features.access.overlay import MARK_BITS, MINE, MODERATED, Marks, Scope
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards.models import Card
from hubbub.features.communities.models import Community
from hubbub.features.things.models import Comment, Thing

# Renders a card with a viewer's marks on it. The result is kept on the card for every viewer with the same
# marks, so it must depend on nothing else, and the function must be a lasting one, not a closure.
Render: TypeAlias = Callable[[Card[Any], int], bytes]
# Runs on every logged-in request, so it must be quick.
Blank: TypeAlias = Callable[[Viewer], bytes]
Part: TypeAlias = bytes | Card[Thing] | Blank

_numbers = count()


class Page(Struct):
    """What a build function returns.

    The page built for a visitor is also served to members, with their marks and blanks spliced in, unless
    they stand to see something else. So whatever differs by viewer must be a card, a blank, or follow from
    a role in `community` or from `withheld`.
    """

    parts: Sequence[Part]
    render: Render
    withheld: Sequence[Card[Thing]] = ()
    community: Community | None = None  # The one that the page is about, if any.
    thread: int = 0  # The post, on a page of one thread.
    on_view: Callable[[Viewer], None] | None = None

    @property
    def cards(self) -> list[Card[Thing]]:
        return [part for part in self.parts if type(part) is Card]

    @property
    def scope(self) -> Scope:
        return scope_of(self.cards)

    def for_viewer(self, viewer: Viewer, marks: Marks) -> list[bytes]:
        """The bytes of each part."""
        render, key, pieces = self.render, _key_of(self.render), []
        may_moderate = viewer.is_admin or viewer.moderates
        part: Any
        for part in self.parts:
            if type(part) is bytes:
                pieces.append(part)
            elif type(part) is Card:
                thing = part.thing
                mine = 0 if part.is_placeholder else marks.get(thing.id, 0)
                if thing.author_id == viewer.id:
                    mine |= MINE
                if may_moderate and gate.moderates(viewer, thing.community_id):
                    mine |= MODERATED
                pieces.append(part.rendered.get(key | mine) or rendering(part, render, mine))
            else:
                pieces.append(part(viewer))
        return pieces


def scope_of(cards: Sequence[Card[Thing]]) -> Scope:
    things = [card.thing for card in cards]
    return Scope(list({thing.post_id for thing in things}), Comment in map(type, things))


def rendering(card: Card[Thing], render: Render, marks: int) -> bytes:
    key = _key_of(render) | marks
    rendered = card.rendered.get(key)
    if rendered is None:
        rendered = card.rendered[key] = render(card, marks)
    return rendered


@cache
def _key_of(render: Render) -> int:
    """A number with room for marks. The garbage collector passes over a dict of numbers and bytes."""
    return next(_numbers) << MARK_BITS
