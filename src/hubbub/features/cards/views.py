"""The forms in which one card is shown to different viewers."""

from typing import TypeVar, cast

from msgspec.structs import replace

from hubbub.features.access import gate
from hubbub.features.access.viewer import Filters, Viewer
from hubbub.features.cards.models import Card
from hubbub.features.things.models import Post, PostAttrs, Thing, ThingAttrs

T = TypeVar("T", bound=Thing)


def for_viewer(viewer: Viewer, card: Card[T]) -> Card[T]:
    """A card that the gate let through. An edit that awaits screening shows to few, and is hidden from the rest."""
    thing = card.thing
    if thing.draft is None:
        return card
    if gate.can_see_withheld(viewer, thing, card.community):
        thing = replace(thing, body=thing.draft, body_html=thing.draft_html)
    return replace(card, thing=replace(thing, draft=None, draft_html=None), rendered={})


def placeholder(card: Card[T], label: str | None = None) -> Card[T]:
    """Keeps an item's place in its thread, and nothing that its author wrote or that names them."""
    label = label or ("[deleted]" if card.thing.state == "deleted" else "[removed]")
    thing: Thing = replace(
        card.thing,
        author_id=None,
        ups=0,
        downs=0,
        edited_at=None,
        body=label,
        body_html=f"<p>{label}</p>",
        draft=None,
        draft_html=None,
        attrs=ThingAttrs(),
    )
    if isinstance(thing, Post):
        thing = replace(thing, kind="text", title=label, url=None, domain=None, attrs=PostAttrs(locked=True))
    return Card(cast("T", thing), card.community, None, {}, is_placeholder=True)


def is_filtered(viewer: Viewer, filters: Filters, card: Card[Thing], *, within: int = 0) -> bool:
    """Whether the viewer asked not to see this. A muted community still shows to one who goes `within` it."""
    thing = card.thing
    if thing.author_id == viewer.id:
        return thing.id in filters.posts
    if thing.author_id in filters.accounts or thing.id in filters.posts:
        return True
    if thing.community_id in filters.communities and thing.community_id != within:
        return True
    if filters.nsfw and card.is_nsfw:
        return True
    title = thing.title if isinstance(thing, Post) else ""
    return filters.words is not None and bool(filters.words.search(title) or filters.words.search(thing.body))
