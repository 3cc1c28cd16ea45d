"""Reading the mod log."""

from datetime import datetime

from msgspec import Struct

from hubbub.core import text
from hubbub.core.cursors import CursorFormat
from hubbub.core.ids import MAX_ID
from hubbub.features.access.queries import community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.rules import bare_name
from hubbub.features.moderation import bot, quoting
from hubbub.features.modlog import store as modlog
from hubbub.features.things.models import Ref
from hubbub.infra.stores import Stores

MAX_ACTION = 50
# What the log's filter offers, and how a page words each.
ACTIONS = {
    "remove": "Removed",
    "approve": "Approved",
    "hold": "Held for review",
    "note": "Left a note on",
    "ignorereports": "Ignored further reports of",
    "unignorereports": "Stopped ignoring reports of",
    "lock": "Locked",
    "unlock": "Unlocked",
    "pin": "Pinned",
    "unpin": "Unpinned",
    "distinguish": "Distinguished",
    "undistinguish": "Took the distinction from",
    "mark_nsfw": "Marked as NSFW",
    "unmark_nsfw": "Took the NSFW mark from",
    "mark_spoiler": "Marked as a spoiler",
    "unmark_spoiler": "Took the spoiler mark from",
    "suggest_sort": "Set the suggested sort of",
    "set_flair": "Set the flair of",
    "set_user_flair": "Set the user flair of",
    "ban": "Banned",
    "unban": "Unbanned",
    "mute": "Muted",
    "unmute": "Unmuted",
    "approve_member": "Approved the member",
    "unapprove_member": "Withdrew the approval of",
    "decline_request": "Declined the request of",
    "add_moderator": "Appointed",
    "remove_moderator": "Dismissed",
    "edit_settings": "Changed the settings",
    "edit_rules": "Changed the rules",
    "edit_flair": "Changed the flair templates",
    "edit_automod": "Changed AutoModerator",
}

_CURSOR = CursorFormat(b"M", "q")


class LogLine(Struct):
    id: int
    created_at: datetime
    action: str
    reason: str
    moderator: str | None
    user: str | None
    ref: Ref | None


async def read_log(
    stores: Stores,
    viewer: Viewer,
    name: str,
    *,
    limit: int,
    after: str | None = None,
    action: str = "",
    moderator: str = "",
    user: str = "",
) -> tuple[list[LogLine], str | None]:
    """Newest first, for the community's moderators alone."""
    community = await community_to_moderate(stores, viewer, name)
    (before,) = _CURSOR.unpack(after) if after else (MAX_ID,)
    entries = await modlog.newest(
        stores.db,
        community.id,
        before=before,
        limit=limit + 1,
        action=text.line("action", action, most=MAX_ACTION).lower() or None,
        moderator_id=await _id_of(stores, moderator),
        account_id=await _id_of(stores, user),
    )
    people = await accounts.by_ids(
        stores.db, {id_ for e in entries for id_ in (e.what.moderator_id, e.what.account_id) if id_}
    )
    names: dict[int | None, str] = {id_: account.name for id_, account in people.items()}
    lines = [
        LogLine(
            entry.id,
            entry.created_at,
            entry.what.action,
            entry.what.reason,
            names.get(entry.what.moderator_id),
            names.get(entry.what.account_id),
            Ref(entry.what.post_id, entry.what.comment_id or 0) if entry.what.post_id else None,
        )
        for entry in entries[:limit]
    ]
    of_rules = [(line, line.ref) for line in lines if line.ref and line.reason and line.moderator == bot.NAME]
    gone = await quoting.withdrawn(stores.db, (ref for _, ref in of_rules))
    for line, ref in of_rules:
        if ref in gone:
            line.reason = ""
    return lines, cursor_after(lines[-1]) if len(entries) > limit else None


def cursor_after(line: LogLine) -> str:
    """It holds in any community's log."""
    return _CURSOR.pack(line.id)


async def _id_of(stores: Stores, name: str) -> int | None:
    """None for no filter. An unknown name matches no entry."""
    if not name.strip():
        return None
    account = await accounts.find(stores.db, bare_name(name))
    return account.id if account else 0
