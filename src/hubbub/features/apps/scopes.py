"""What an app can be allowed to do. The names are Reddit's."""

from collections.abc import Collection

from hubbub.core.errors import Forbidden

EVERYTHING = "*"

# Access tokens hold these as bits, so a new one goes at the end.
SCOPES = {
    "identity": "See your username, karma and sign-up date",
    "read": "Read all that you can, including private communities and the queues of those you moderate",
    "history": "See what you have posted, voted on, saved and hidden",
    "mysubreddits": "See which communities you belong to and moderate",
    "privatemessages": "Read your inbox, and write and answer modmail as you",
    "submit": "Post and comment as you",
    "edit": "Edit and delete your posts and comments",
    "vote": "Vote as you",
    "save": "Save and unsave items",
    "report": "Report and hide items",
    "subscribe": "Join and leave communities",
    "flair": "Choose your flair and that of your posts, and anyone's where you moderate",
    "wikiread": "Read the AutoModerator rules of communities that you moderate",
    "wikiedit": "Change the AutoModerator rules of communities that you moderate",
    "modposts": "Approve, remove, lock and pin items where you moderate",
    "modflair": "Manage flair where you moderate",
    "modlog": "Read the log of communities that you moderate",
    "modconfig": "Create communities, and change the settings and rules of those you moderate",
    "modcontributors": "Ban, mute and approve members where you moderate",
    "modothers": "Add and remove moderators where you moderate",
    "modself": "Take up and give up your own moderator roles",
    "modwiki": "Manage the wiki of communities that you moderate",
}
# Enough for what a visitor can see.
OF_VISITORS = ("read", "history", "wikiread")

_BITS = {name: 1 << place for place, name in enumerate(SCOPES)}


class InsufficientScope(Forbidden):
    def __init__(self, scope: str) -> None:
        super().__init__(f"This token lacks the scope {scope}.")


def named(scopes: Collection[str]) -> list[str]:
    """Each scope once, in a fixed order, with `*` spelled out."""
    return [name for name in SCOPES if name in scopes or EVERYTHING in scopes]


def bits_of(scopes: Collection[str]) -> int:
    return sum(_BITS[name] for name in named(scopes))
