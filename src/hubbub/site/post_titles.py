"""The titles of the posts that comments belong to."""

from collections.abc import Iterable

from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card
from hubbub.features.things.models import Comment, Post, Thing
from hubbub.infra.stores import Stores


async def post_titles(stores: Stores, viewer: Viewer, shown: Iterable[Card[Thing]]) -> dict[int, str]:
    """By post id. Through the gate, since a comment may outlive its post's title."""
    threads = {(card.thing.post_id, 0) for card in shown if isinstance(card.thing, Comment)}
    posts = await cards.opened(stores, viewer, list(threads))
    return {card.thing.id: card.thing.title for card in posts if isinstance(card.thing, Post)}
