"""Reddit's names for things: fullnames such as t3_1a2b, and permalinks."""

from hubbub.core.errors import NotFound
from hubbub.core.ids import from_base36, to_base36
from hubbub.features.communities.models import Community
from hubbub.features.things.models import Ref

COMMENT, ACCOUNT, POST, MESSAGE, COMMUNITY = "t1", "t2", "t3", "t4", "t5"
# PRAW misreads a permalink whose slug is "s", "gallery" or "comments", so none is made from a title.
SLUG = "_"

_OURS = {POST: "p", COMMENT: "c"}


def fullname(kind: str, id_: int) -> str:
    return f"{kind}_{to_base36(id_)}"


def fullname_of(ref: Ref) -> str:
    return fullname(COMMENT if ref.comment_id else POST, ref.id)


def id_in(kind: str, name: str) -> int | None:
    given, _, digits = name.strip().partition("_")
    return from_base36(digits) if given.lower() == kind else None


def public_id(name: str) -> str:
    """Our id for a post's or a comment's fullname. Anything else gives one that names nothing."""
    kind, _, digits = name.strip().partition("_")
    return f"{_OURS.get(kind.lower(), '')}_{digits}"


def bare_id(text: str) -> int:
    """An id as an address holds it: bare, as Reddit has it, or with the prefix that our own pages use."""
    id_ = from_base36(text.strip().rpartition("_")[2])
    if id_ is None:
        raise NotFound("item")
    return id_


def subreddit_of(community: Community) -> str:
    return f"u_{community.name}" if community.is_profile else community.name


def permalink(subreddit: str, ref: Ref) -> str:
    thread = f"/r/{subreddit}/comments/{to_base36(ref.post_id)}/{SLUG}/"
    return f"{thread}{to_base36(ref.comment_id)}/" if ref.comment_id else thread
