"""Posts and comments."""

from datetime import datetime
from typing import Literal, NamedTuple

from msgspec import Struct

from hubbub.core.ids import format_id
from hubbub.features.communities.flair import Flair
from hubbub.features.media.models import Attachment

State = Literal["visible", "held", "removed", "deleted"]
PostKind = Literal["text", "link", "image", "video"]

MAX_TITLE = 300
MAX_POST_BODY = 40_000
MAX_COMMENT_BODY = 10_000

# Topics. Each event is a Ref, unless it says otherwise.
WRITTEN = "thing_written"  # New or edited, and waiting to be screened.
CHANGED = "thing_changed"  # Its state, its published text or its attributes changed.
SCORED = "thing_scored"  # A Ref, and for a comment its author: what it is ranked by changed.
THREAD_REPLACED = "thread_replaced"  # (post id,): comments were added or moved in bulk.


class Ref(NamedTuple):
    """Names a post or a comment, along with the post whose shard holds it."""

    post_id: int
    comment_id: int = 0

    @property
    def id(self) -> int:
        return self.comment_id or self.post_id

    @property
    def public_id(self) -> str:
        return format_id("c" if self.comment_id else "p", self.id)


class ThingAttrs(Struct, frozen=True, gc=False):
    locked: bool = False
    distinguished: Literal["moderator", "admin"] | None = None
    removal_reason: str = ""
    author_flair: Flair | None = None
    imported: bool = False


class PostAttrs(ThingAttrs, frozen=True, gc=False):
    nsfw: bool = False
    spoiler: bool = False
    flair: Flair | None = None
    media: tuple[Attachment, ...] = ()
    pinned_comment: int | None = None
    suggested_sort: str | None = None


class _Thing(Struct, frozen=True, gc=False):
    id: int
    community_id: int
    author_id: int | None
    state: State
    listed: bool
    revision: int
    screened: int
    version: int  # Every update of its row raises it.
    ups: int
    downs: int
    created_at: datetime
    edited_at: datetime | None
    body: str
    body_html: str
    draft: str | None
    draft_html: str | None

    @property
    def score(self) -> int:
        return self.ups - self.downs


class Post(_Thing, frozen=True, gc=False):
    kind: PostKind
    title: str
    url: str | None
    domain: str | None
    num_comments: int
    attrs: PostAttrs

    @property
    def post_id(self) -> int:
        return self.id

    @property
    def ref(self) -> Ref:
        return Ref(self.id)


class Comment(_Thing, frozen=True, gc=False):
    post_id: int
    parent_id: int | None
    depth: int
    attrs: ThingAttrs

    @property
    def ref(self) -> Ref:
        return Ref(self.post_id, self.id)


Thing = Post | Comment
