"""An item with everything needed to show it."""

from typing import Generic, TypeVar

from msgspec import Struct

from hubbub.core.ids import format_id
from hubbub.features.accounts.models import Account
from hubbub.features.communities.models import Community
from hubbub.features.things.models import Comment, Post, Thing

T_co = TypeVar("T_co", bound=Thing, covariant=True)


class Card(Struct, Generic[T_co], frozen=True, gc=False):
    """What a card holds may be shown whole: the gate has already taken out what its viewer may not see."""

    thing: T_co
    community: Community
    author: Account | None  # None when the account is gone, and in a placeholder.
    # Renderings, which live as long as the item is unchanged and are shared by all its viewers.
    rendered: dict[int, bytes]
    is_placeholder: bool = False
    score_hidden: bool = False

    @property
    def is_nsfw(self) -> bool:
        return isinstance(self.thing, Post) and (self.thing.attrs.nsfw or self.community.attrs.nsfw)

    @property
    def permalink(self) -> str:
        thread = f"{self.community.path}comments/{format_id('p', self.thing.post_id)}/"
        return f"{thread}{format_id('c', self.thing.id)}/" if isinstance(self.thing, Comment) else thread


PostCard = Card[Post]
CommentCard = Card[Comment]


class CardPage(Struct, Generic[T_co]):
    cards: list[Card[T_co]]
    after: str | None
    # Candidates that the gate held back. They are never shown: they tell which other viewers would see more.
    withheld: list[Card[Thing]] = []
