"""What an import is asked, what it carries and what it reports."""

from collections import Counter
from enum import Enum
from typing import Literal, Protocol, TypeAlias

from msgspec import Struct, field

from hubbub.features.communities.models import CommunityType
from hubbub.features.things.models import State

Escaping = Literal["auto", "yes", "no"]
# Reddit's ids of a post and of a comment on it, which is empty for the post itself.
Source: TypeAlias = tuple[str, str]

# However many there are, a report names only so many bad lines a file, and absent posts.
MOST_NAMED = 20


class Options(Struct, frozen=True):
    moderator: str | None = None
    into: str | None = None
    publish_private: bool = False
    escaped: Escaping = "auto"


class Record(Struct, array_like=True, gc=False):
    """One copy of a post or comment, cleaned."""

    post: str
    comment: str
    created: int
    subreddit: str = ""
    access: CommunityType = "public"
    parent: str = ""  # Empty at the top.
    rank: int = 0  # Of two copies of an item, the higher counts.
    state: State = "visible"
    author: str = ""
    score: int = 0
    edited: int | None = None
    title: str = ""
    url: str | None = None
    domain: str | None = None
    body: str = ""
    body_html: str = ""  # Filled in only once the record is known to be needed.
    attrs: str = '{"imported":true}'

    @property
    def source(self) -> Source:
        return self.post, self.comment


class Outcome(Enum):
    """Each value is its line in the summary."""

    POST = "posts added"
    COMMENT = "comments added"
    REFRESHED = "updated from a later copy"
    PRESENT = "already here"
    PROTECTED = "left alone: changed or erased on this site"
    NO_POST = "comments skipped: their post is absent"
    REFUSED = "skipped: their community was refused"
    PRIVATE = "skipped: private, and their post is in an open community"
    UNWANTED = "skipped: advertisements and profile posts"
    BAD_LINE = "bad lines"
    # The rest are not lines of the input.
    GONE = "of the added items are deleted or removed, and hold no text"
    PLACEHOLDER = "placeholders added for missing parents"
    FILLED = "placeholders replaced by the real comment"
    AUTHOR = "authors added"
    RENAMED = "of the added authors have a marked name, such as name~imported"


class Report(Struct):
    counts: Counter[Outcome] = field(default_factory=Counter)
    records: int = 0
    communities: list[str] = field(default_factory=list)
    bad_lines: list[str] = field(default_factory=list)
    absent_posts: list[str] = field(default_factory=list)
    errors: list[str] = field(
        default_factory=list
    )  # Any of these makes the import fail, once the rest is in.


class Meter(Protocol):
    """Shows progress."""

    def begin(self, step: str, total: int | None) -> None: ...
    def reach(self, done: int) -> None: ...
