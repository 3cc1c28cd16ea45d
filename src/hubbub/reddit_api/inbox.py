"""The inbox. A reply or a mention in a comment is that comment, and any other notice is a message."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Raw

from hubbub.core import markdown
from hubbub.core.ids import to_base36
from hubbub.features.access.viewer import Viewer
from hubbub.features.inbox import actions, models, queries
from hubbub.features.inbox.models import Entry
from hubbub.features.listings.models import MAX_PAGE_SIZE
from hubbub.features.moderation import modmail
from hubbub.features.moderation.modmail import NewMail
from hubbub.features.things.models import Comment, Post
from hubbub.reddit_api import names
from hubbub.reddit_api.calls import Calls
from hubbub.reddit_api.errors import NEVER_RETRIED, unsupported
from hubbub.reddit_api.paging import Paging, listing, window
from hubbub.reddit_api.requests import BotRequest
from hubbub.reddit_api.shapes import Fields, whole_items

CALLS = Calls()


def _type_of(entry: Entry) -> str:
    """Empty for a message."""
    comment = entry.card.thing if entry.card and entry.kind in models.ABOUT_ITEMS else None
    if not isinstance(comment, Comment):
        return ""
    if entry.kind == models.MENTION:
        return "username_mention"
    return "comment_reply" if comment.parent_id else "post_reply"


def _name_of(entry: Entry) -> str:
    if entry.card and _type_of(entry):
        return names.fullname_of(entry.card.thing.ref)
    return names.fullname(names.MESSAGE, entry.id)


def _folder(name: str, holds: Callable[[str], bool], *, unread_only: bool = False) -> None:
    @CALLS.get(f"/message/{name}", needs="privatemessages")
    async def folder(request: BotRequest) -> object:
        stores, viewer = request.stores, await request.member()

        async def read(limit: int, after: str | None) -> tuple[list[Entry], str | None]:
            found = await queries.page(
                stores,
                viewer,
                limit=limit,
                after=after,
                unread_only=unread_only,
                keep=lambda e: holds(_type_of(e)),
            )
            return found.entries, found.after

        entries, after = await window(read, _name_of, Paging.of(request))
        children = await _entries_out(request, viewer, entries)
        if unread_only and request.flag("mark"):
            await actions.mark_read(stores, viewer, [entry.id for entry in entries])
        return listing(children, after)


_folder("inbox", lambda _: True)
_folder("unread", lambda _: True, unread_only=True)
_folder("comments", lambda kind: kind == "comment_reply")
_folder("selfreply", lambda kind: kind == "post_reply")
_folder("mentions", lambda kind: kind == "username_mention")
_folder("messages", lambda kind: not kind)


async def _entries_out(request: BotRequest, viewer: Viewer, entries: Sequence[Entry]) -> list[object]:
    shown, more = [], []
    for entry in entries:
        if (kind := _type_of(entry)) and (card := entry.card):
            shown.append(card)
            # PRAW cuts the post's id out of `context` by position.
            context = names.permalink(names.subreddit_of(card.community), card.thing.ref) + "?context=3"
            fields = {
                "type": kind,
                "subject": kind.replace("_", " "),
                "context": context,
                "dest": viewer.name,
            }
            more.append(fields | {"new": not entry.is_read, "was_comment": True})
    comments = iter(await whole_items(request, viewer, shown, more))
    return [
        Raw(next(comments)) if _type_of(entry) else _notice_out(request, viewer, entry) for entry in entries
    ]


def _notice_out(request: BotRequest, viewer: Viewer, entry: Entry) -> Fields:
    """One with no text of its own says what it is about."""
    title = entry.card.thing.title if entry.card and isinstance(entry.card.thing, Post) else entry.post_title
    about = "\n\n".join(filter(None, (title, entry.link and request.origin + entry.link)))
    return _message(
        entry.id,
        entry.created_at.timestamp(),
        author=entry.actor,
        dest=viewer.name,
        subreddit=entry.community,
        subject=entry.subject,
        body=entry.text or about,
        body_html=entry.text_html,
        new=not entry.is_read,
    )


def _message(id_: int, created: float, **fields: Any) -> Fields:
    data = {
        "id": to_base36(id_),
        "name": names.fullname(names.MESSAGE, id_),
        "new": False,
        "was_comment": False,
    }
    rest = {"created": created, "created_utc": created, "replies": "", "parent_id": None, "context": ""}
    unknown = dict.fromkeys(("distinguished", "first_message", "first_message_name"))
    return {"kind": names.MESSAGE, "data": data | rest | unknown | fields}


@CALLS.get("/message/sent", needs="privatemessages")
async def sent(request: BotRequest) -> object:
    """The first message of each conversation that the caller began."""
    viewer = await request.member()
    found, after = await window(
        lambda limit, cursor: modmail.begun_by(request.stores, viewer, limit=limit, after=cursor),
        lambda pair: f"{names.MESSAGE}_{pair[0].id}",
        Paging.of(request),
    )
    letters = [
        _message(
            int(heading.id, 36),
            letter.created_at.timestamp(),
            author=viewer.name,
            dest=f"#{heading.community}",
            subreddit=heading.community,
            subject=heading.subject,
            body=letter.body,
            body_html=letter.body_html,
        )
        for heading, letter in found
    ]
    return listing(letters, after)


@CALLS.post("/api/read_message", needs="privatemessages")
async def mark_read(request: BotRequest) -> object:
    return await _set_read(request, True)


@CALLS.post("/api/unread_message", needs="privatemessages")
async def mark_unread(request: BotRequest) -> object:
    return await _set_read(request, False)


async def _set_read(request: BotRequest, is_read: bool) -> object:
    viewer = await request.member()
    request.required("id")
    notices, comments = (
        [id_ for name in request.items("id", MAX_PAGE_SIZE) if (id_ := names.id_in(kind, name))]
        for kind in (names.MESSAGE, names.COMMENT)
    )
    await actions.set_read(request.stores, viewer, notices, comments, is_read)
    return {}


@CALLS.post("/api/read_all_messages", needs="privatemessages")
async def mark_all_read(request: BotRequest) -> object:
    await actions.mark_read(request.stores, await request.member())
    return {}


@CALLS.post("/api/compose", needs="privatemessages", codes=NEVER_RETRIED)
async def compose(request: BotRequest) -> None:
    viewer, to = await request.member(), request.required("to")
    prefix = next((each for each in ("#", "/r/", "r/") if to.startswith(each)), None)
    if prefix is None or request.text("from_sr"):
        raise unsupported("messages to users, only to a community's moderators", "to")
    letter = NewMail(request.text("subject"), request.text("text"))
    await modmail.write(request.stores, viewer, to.removeprefix(prefix), letter)


async def answer(request: BotRequest, viewer: Viewer, notice_id: int, text: str) -> Fields:
    """Answers in the conversation that a notice is about."""
    talk = await queries.conversation_of(request.stores, viewer, notice_id)
    if talk is None:
        raise unsupported("replies to messages other than modmail", "thing_id")
    community, conversation_id = talk
    await modmail.answer(request.stores, viewer, community, to_base36(conversation_id), text)
    return _message(
        conversation_id,
        time.time(),
        author=viewer.name,
        dest=f"#{community}",
        subreddit=community,
        subject="",
        body=text,
        body_html=markdown.render(text),
        parent_id=names.fullname(names.MESSAGE, notice_id),
    )
