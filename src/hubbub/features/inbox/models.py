"""An inbox, as its owner may see it."""

from datetime import datetime, timedelta

from msgspec import Struct

from hubbub.features.cards.models import Card
from hubbub.features.things.models import Thing

REPLY = "reply"
MENTION = "mention"
FOLLOW = "follow"
FOLLOW_REQUEST = "follow_request"
FOLLOW_APPROVED = "follow_approved"
JOIN_REQUEST = "join_request"

# Someone else's post or comment is the news.
ABOUT_ITEMS = (REPLY, MENTION)
# Each stands only for as long as its follow or request does.
ABOUT_PEOPLE = (FOLLOW, FOLLOW_REQUEST, FOLLOW_APPROVED, JOIN_REQUEST)

KEPT_FOR = timedelta(days=180)


class Entry(Struct, frozen=True, kw_only=True):
    """A notice that has passed the gate, so all of it may be shown."""

    id: int
    kind: str
    created_at: datetime
    is_read: bool
    subject: str
    text: str = ""  # Markdown.
    text_html: str = ""
    link: str | None = None
    actor: str | None = None
    community: str | None = None
    card: Card[Thing] | None = None
    post_title: str | None = None  # Of the post that a comment is on.
    muted: bool = False  # Whether replies on that post are.


class InboxPage(Struct):
    entries: list[Entry]
    unread: int
    after: str | None
