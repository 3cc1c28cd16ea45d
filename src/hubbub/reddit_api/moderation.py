"""What moderators do to items, and the lists that they work from."""

import asyncio
from functools import partial
from typing import Any, Literal, get_args
from uuid import UUID

from msgspec import Struct

from hubbub.core.errors import Invalid
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card
from hubbub.features.listings.models import MAX_PAGE_SIZE
from hubbub.features.moderation import lists, log, removal
from hubbub.features.moderation.log import LogLine
from hubbub.features.moderation.marks import Marks, SuggestedSort, mark
from hubbub.features.things.models import Post, Thing
from hubbub.features.things.queries import locate
from hubbub.reddit_api import names
from hubbub.reddit_api.calls import Calls
from hubbub.reddit_api.errors import unsupported
from hubbub.reddit_api.listings import communities_in, walked
from hubbub.reddit_api.paging import Paging, listing, window
from hubbub.reddit_api.requests import BotRequest
from hubbub.reddit_api.shapes import listing_page
from hubbub.web.members_only import for_members
from hubbub.web.pages import Page
from hubbub.web.replies import Reply

CALLS = Calls()

_DISTINCTIONS: dict[str, Literal["moderator", "admin", ""]] = {"yes": "moderator", "admin": "admin", "no": ""}
_SUGGESTED: dict[str, SuggestedSort] = {each: each for each in get_args(SuggestedSort)}
_SUGGESTED |= {"confidence": "best", "blank": ""}
_ONLY = {"": (True, True), "links": (True, False), "comments": (False, True)}
# Reddit's words for the log's actions. The first two take "link" or "comment" after them.
_BY_KIND = ("remove", "approve")
_ACTIONS = {
    "pin": "sticky",
    "unpin": "unsticky",
    "mark_nsfw": "marknsfw",
    "mark_spoiler": "spoiler",
    "unmark_spoiler": "unspoiler",
    "suggest_sort": "setsuggestedsort",
    "set_flair": "editflair",
    "set_user_flair": "editflair",
    "edit_flair": "editflair",
    "ban": "banuser",
    "unban": "unbanuser",
    "mute": "muteuser",
    "unmute": "unmuteuser",
    "approve_member": "addcontributor",
    "unapprove_member": "removecontributor",
    "add_moderator": "addmoderator",
    "remove_moderator": "removemoderator",
    "edit_settings": "editsettings",
    "edit_rules": "editrule",
    "edit_automod": "wikirevise",
    "note": "addremovalreason",
}
_OUR_ACTIONS = {theirs: ours for ours, theirs in _ACTIONS.items()}
_OUR_ACTIONS |= {action + kind: action for action in _BY_KIND for kind in ("link", "comment")}
_OUR_ACTIONS["editflair"] = ""  # It stands for several, so every line is read.


class Note(Struct):
    item_ids: list[str]
    mod_note: str | None = None
    reason_id: str | None = None


@CALLS.post("/api/remove", needs="modposts")
async def remove(request: BotRequest) -> None:
    await removal.remove(request.stores, await request.member(), await request.ref())


@CALLS.post("/api/approve", needs="modposts")
async def approve(request: BotRequest) -> None:
    await removal.approve(request.stores, await request.member(), await request.ref())


@CALLS.post("/api/v1/modactions/removal_reasons", needs="modposts")
async def add_note(request: BotRequest) -> None:
    """Reddit shows the note to moderators alone, so it is not the reason that an author is told."""
    stores, viewer, note = request.stores, await request.member(), request.decoded(request.text("json"), Note)
    if note.reason_id:
        raise unsupported("list of removal reasons", "reason_id")
    if len(note.item_ids) > removal.MAX_AT_ONCE:
        raise Invalid("item_ids", f"Choose at most {removal.MAX_AT_ONCE} items.")
    for name in note.item_ids:
        await removal.add_note(
            stores, viewer, await locate(stores.db, names.public_id(name)), note.mod_note or ""
        )


def _toggle(name: str, marks: Marks) -> None:
    @CALLS.post(f"/api/{name}", needs="modposts")
    async def toggle(request: BotRequest) -> None:
        await mark(request.stores, await request.member(), await request.ref(), marks)


_toggle("lock", Marks(locked=True))
_toggle("unlock", Marks(locked=False))
_toggle("marknsfw", Marks(nsfw=True))
_toggle("unmarknsfw", Marks(nsfw=False))
_toggle("spoiler", Marks(spoiler=True))
_toggle("unspoiler", Marks(spoiler=False))


@CALLS.post("/api/ignore_reports", needs="modposts")
async def ignore_reports(request: BotRequest) -> None:
    await removal.ignore_reports(request.stores, await request.member(), await request.ref(), True)


@CALLS.post("/api/unignore_reports", needs="modposts")
async def heed_reports(request: BotRequest) -> None:
    await removal.ignore_reports(request.stores, await request.member(), await request.ref(), False)


@CALLS.post("/api/set_subreddit_sticky", needs="modposts")
async def pin(request: BotRequest) -> None:
    """As on Reddit, it displaces the post in its slot. PRAW would swallow a 409."""
    viewer, ref = await request.member(), await request.ref()
    await mark(
        request.stores, viewer, ref, Marks(pinned=request.flag("state")), slot=request.clamped("num", 2, 1, 2)
    )


@CALLS.post("/api/set_suggested_sort", needs="modposts")
async def suggest_sort(request: BotRequest) -> None:
    viewer, ref = await request.member(), await request.ref()
    await mark(request.stores, viewer, ref, Marks(suggested_sort=request.choice("sort", _SUGGESTED)))


@CALLS.post("/api/distinguish", needs="modposts")
async def distinguish(request: BotRequest) -> None:
    viewer, ref, how = (
        await request.member(),
        await request.ref(),
        request.choice("how", _DISTINCTIONS, "yes"),
    )
    pinned = request.flag("sticky") if ref.comment_id else None
    await mark(request.stores, viewer, ref, Marks(distinguished=how, pinned=pinned))


def _list(name: str, which: lists.Which) -> None:
    @CALLS.get(f"/r/{{sr}}/about/{name}", needs="read")
    async def moderators_list(request: BotRequest) -> Reply[Any]:
        stores, origin, paging, sr = request.stores, request.origin, Paging.of(request), request.text("sr")
        posts, comments = request.choice("only", _ONLY)

        async def build(viewer: Viewer) -> Page:
            among = await communities_in(stores, viewer, sr)
            page = partial(lists.page, stores, viewer, among, which, posts=posts, comments=comments)
            return await listing_page(stores, viewer, origin, await walked(page, paging))

        return await request.page(for_members(build), personal=True)


_list("modqueue", "queued")
_list("reports", "reported")
_list("spam", "withheld")
_list("edited", "edited")
_list("unmoderated", "unjudged")


@CALLS.get("/r/{sr}/about/log", needs="modlog")
async def read_log(request: BotRequest) -> object:
    stores, viewer, wanted = request.stores, await request.member(), request.text("type").strip().lower()
    among = [each.name for each in await communities_in(stores, viewer, request.text("sr"))]
    read_one = partial(
        log.read_log, stores, viewer, action=_OUR_ACTIONS.get(wanted, wanted), moderator=request.text("mod")
    )

    async def read(limit: int, after: str | None) -> tuple[list[tuple[str, LogLine]], str | None]:
        # A filter may drop most lines, and PRAW takes an empty page for the end.
        size = MAX_PAGE_SIZE if wanted else limit
        pages = await asyncio.gather(*(read_one(name, limit=size, after=after) for name in among))
        merged = [(name, line) for name, (lines, _) in zip(among, pages, strict=True) for line in lines]
        merged.sort(key=lambda pair: -pair[1].id)
        has_more = len(merged) > size or any(cursor for _, cursor in pages)
        kept = [pair for pair in merged[:size] if wanted in ("", _action_of(pair[1]), pair[1].action)]
        if len(kept) > limit:
            return kept[:limit], log.cursor_after(kept[limit - 1][1])
        return kept, log.cursor_after(merged[:size][-1][1]) if has_more else None

    found, after = await window(read, lambda pair: _id_of(pair[1]), Paging.of(request))
    opened = await cards.opened(stores, viewer, list({line.ref for _, line in found if line.ref}))
    targets = {card.thing.ref: card for card in opened}
    return listing([_line_out(name, line, line.ref and targets.get(line.ref)) for name, line in found], after)


def _id_of(line: LogLine) -> str:
    return f"ModAction_{UUID(int=line.id)}"


def _action_of(line: LogLine) -> str:
    if line.action in _BY_KIND and line.ref:
        return line.action + ("comment" if line.ref.comment_id else "link")
    return _ACTIONS.get(line.action, line.action)


def _line_out(subreddit: str, line: LogLine, target: Card[Thing] | None) -> object:
    thing = target.thing if target else None
    data = {
        "id": _id_of(line),
        "action": _action_of(line),
        "mod": line.moderator or "[deleted]",
        "created_utc": line.created_at.timestamp(),
        "details": line.reason or None,
        "description": line.reason or None,
        "subreddit": subreddit,
        "target_fullname": line.ref and names.fullname_of(line.ref),
        "target_author": line.user or "",
        "target_title": thing.title if isinstance(thing, Post) else None,
        "target_body": thing and thing.body,
        "target_permalink": line.ref and names.permalink(subreddit, line.ref),
    }
    return {"kind": "modaction", "data": data}
