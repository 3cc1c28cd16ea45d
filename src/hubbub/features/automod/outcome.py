"""What the rules ask for. `None` and empty lists mean "leave it as it is"."""

from typing import Literal

from msgspec import Struct, field

from hubbub.features.automod.facts import Flair

# `filter` hides the item and keeps it in the queue. `spam` is a removal marked as spam.
Verdict = Literal["remove", "spam", "filter", "approve"]


class RuleRef(Struct, frozen=True):
    line: int
    hash: str  # of the rule's keys and values: comments, layout and its place in the file do not count


class Changes(Struct):
    """Changes to one post or comment."""

    verdict: Verdict | None = None
    reason: str = ""  # of the verdict; for the mod log, not for the author
    reports: list[str] = field(default_factory=list)  # one reason for each report to file
    flair: Flair | None = None  # an empty flair clears it
    locked: bool | None = None
    pinned: bool | None = None
    pin_slot: int | None = None  # 1 or 2, if the rule named one
    nsfw: bool | None = None
    spoiler: bool | None = None
    suggested_sort: str | None = None  # best, top, new, old or controversial


class Reply(Struct, frozen=True):
    """A distinguished comment, in Markdown, in reply to the item."""

    body: str
    pinned: bool = False
    locked: bool = False
    unquoted: str = ""  # the body without the item's words, for when the item is not on show


class Message(Struct, frozen=True):
    subject: str
    body: str  # Markdown


class Outcome(Struct):
    item: Changes = field(default_factory=Changes)
    parent: Changes = field(default_factory=Changes)
    author_flair: Flair | None = None
    replies: list[Reply] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)  # to the author
    modmail: list[Message] = field(default_factory=list)  # to the moderators
    matched: list[RuleRef] = field(default_factory=list)
    timed_out: list[RuleRef] = field(default_factory=list)
    acted: list[str] = field(default_factory=list)  # hashes of the once-per-item rules that acted just now
