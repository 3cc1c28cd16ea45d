"""Notices, and conversations with a community's moderators."""

from datetime import datetime

from msgspec import Struct


class Notice(Struct, frozen=True):
    """Something to tell one account. It is a candidate: whoever shows its item or actor asks the gate first."""

    account_id: int
    # Moderation sends `removal`, `ban`, `membership`, `automod` and `modmail`. The inbox names its own.
    kind: str
    subject: str = ""  # Plain text.
    text: str = ""  # Markdown.
    post_id: int = 0  # With `comment_id`, the item it is about, if any.
    comment_id: int = 0
    actor_id: int | None = None  # None when the moderators speak as one, or the site does.
    community_id: int | None = None
    conversation_id: int | None = None
    key: str | None = None  # An account gets one notice a key, so a replayed event adds nothing.


class Delivered(Struct, frozen=True):
    id: int
    created_at: datetime
    is_read: bool
    notice: Notice


class Conversation(Struct, frozen=True):
    community_id: int
    id: int
    member_id: int | None  # None when only the moderators take part.
    subject: str
    post_id: int
    comment_id: int
    is_open: bool  # Until the moderators archive it. A new message opens it again.
    updated_at: datetime


class Message(Struct, frozen=True):
    id: int
    author_id: int | None
    from_moderators: bool
    body: str
    body_html: str
