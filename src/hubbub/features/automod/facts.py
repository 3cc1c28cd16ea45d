"""What rules are judged against."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct, field

Kind = Literal["comment", "text", "link", "image", "video"]
Need = Literal[
    "karma",  # Author.post_karma and comment_karma
    "community_karma",  # Author.community_post_karma and community_comment_karma
    "approved_member",  # Author.is_approved_member
    "reports",  # Item.reports, on the parent too
    "parent",  # for a comment: Facts.parent and Author.is_submitter
    "flair_templates",  # Community.post_flair_templates and user_flair_templates
]


class Flair(Struct, frozen=True):
    """A flair. With every field empty it is no flair."""

    text: str = ""
    css_class: str = ""
    template_id: str = ""


class Item(Struct, frozen=True, kw_only=True):
    """A post or a comment."""

    kind: Kind
    id: str = ""
    permalink: str = ""  # absolute
    title: str = ""
    body: str = ""  # the Markdown source
    url: str = ""  # the link, or the absolute address of the first upload
    image_count: int = 0
    flair: Flair = Flair()
    age_seconds: float = 0
    reports: int = 0  # those no moderator has dealt with
    is_edited: bool = False
    is_top_level: bool = False
    has_suggested_sort: bool = False
    is_removed: bool = False  # removed or held, by a moderator or by these rules
    is_approved: bool = False  # by a human moderator
    is_caught_as_spam: bool = False  # held by the spam check, which a rule may overrule


class Author(Struct, frozen=True, kw_only=True):
    name: str
    id: str = ""
    age_seconds: float = 0
    post_karma: int = 0
    comment_karma: int = 0
    community_post_karma: int = 0
    community_comment_karma: int = 0
    flair: Flair = Flair()
    has_verified_email: bool = False
    is_moderator: bool = False
    is_approved_member: bool = False
    is_submitter: bool = False  # wrote the post that the comment is on
    is_suspended: bool = False  # site-wide
    is_deleted: bool = False
    is_automod: bool = False  # the account that writes the rules' own comments
    is_established: bool = False  # counts as above every age and karma threshold, as in launch mode


class Community(Struct, frozen=True, kw_only=True):
    name: str
    is_nsfw: bool = False
    post_flair_templates: Mapping[str, Flair] = field(default_factory=dict)  # by template id
    user_flair_templates: Mapping[str, Flair] = field(default_factory=dict)


class Facts(Struct, frozen=True, kw_only=True):
    item: Item
    author: Author
    community: Community
    parent: Item | None = None  # a comment's post
