"""Follow, block and mute buttons, as blanks for the pages of profiles and communities."""

from functools import lru_cache

from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts.models import Account
from hubbub.features.communities.models import Community
from hubbub.features.preferences.following import relation_to
from hubbub.site.templating import render
from hubbub.web.pages import Blank


def follow_button(account: Account) -> Blank:
    """Follow, withdraw the request or unfollow. Nothing for the account itself, or one who blocks it."""
    path, account_id = f"/u/{account.name}/", account.id
    buttons = {
        "none": _button(f"{path}follow", "Ask to follow" if account.attrs.private else "Follow", "primary"),
        "requested": _button(f"{path}unfollow", "Withdraw request"),
        "following": _button(f"{path}unfollow", "Unfollow"),
    }

    def fill(viewer: Viewer) -> bytes:
        if viewer.id == account_id or viewer.blocks(account_id):
            return b""
        return buttons[relation_to(viewer, account_id)]

    return fill


def block_button(account: Account) -> Blank:
    path, account_id = f"/u/{account.name}/", account.id
    block, unblock = _button(f"{path}block", "Block", "quiet"), _button(f"{path}unblock", "Unblock")
    return lambda viewer: (
        b"" if viewer.id in (0, account_id) else unblock if viewer.blocks(account_id) else block
    )


def mute_button(community: Community) -> Blank:
    path, community_id = community.path, community.id
    mute, unmute = _button(f"{path}mute", "Mute", "quiet"), _button(f"{path}unmute", "Unmute")
    return lambda viewer: b"" if not viewer.id else unmute if viewer.mutes(community_id) else mute


@lru_cache(maxsize=4096)
def _button(action: str, label: str, style: str = "") -> bytes:
    return render("action_button.html", action=action, label=label, style=style).encode()
