"""The actions of a rule as written, placeholders and all."""

from typing import Literal, cast, get_args

from msgspec import Struct

from hubbub.features.automod.draft import Draft
from hubbub.features.automod.facts import Flair
from hubbub.features.automod.outcome import Message, Reply
from hubbub.features.automod.source import Entry, quoted

Action = Literal["remove", "spam", "filter", "report", "approve"]
REMOVALS = ("remove", "spam", "filter")
DEFAULT_SUBJECT = "AutoModerator notification"
PIN_SLOTS = ("1", "2")

# `blank` asks for no suggested sort, and a rule only sets one where there is none.
_SORTS = {sort: sort for sort in ("best", "top", "new", "old", "controversial")} | {
    "confidence": "best",
    "blank": "",
}
_SWITCHES = {"set_locked": "locked", "set_nsfw": "nsfw", "set_spoiler": "spoiler"}
_UNSUPPORTED = {
    "set_contest_mode": "contest mode",
    "set_original_content": "original-content marks",
    "set_post_crowd_control_level": "crowd control",
}
_POST_ONLY = ("set_flair", "overwrite_flair", "set_sticky", "set_nsfw", "set_spoiler", "set_suggested_sort")


class SetFlair(Struct, frozen=True):
    flair: Flair
    overwrite: bool


class Effects(Struct, frozen=True):
    """What a rule does to one post or comment."""

    action: Action | None
    reason: str
    set_flair: SetFlair | None
    settings: dict[str, bool | int | None]  # by the name of the field of `Changes`
    suggested_sort: str | None
    checks_reports: bool

    def does_something(self) -> bool:
        return bool(self.action or self.set_flair or self.settings) or self.suggested_sort is not None


class Notices(Struct, frozen=True):
    reply: Reply | None
    message: Message | None
    modmail: Message | None

    def does_something(self) -> bool:
        return bool(self.reply or self.message or self.modmail)


def take_effects(keys: dict[str, Entry], draft: Draft, *, on_parent: bool = False) -> Effects:
    for key, entry in keys.items():
        if key in _UNSUPPORTED:
            raise entry.error(f"is not supported: Hubbub has no {_UNSUPPORTED[key]}")
        if key in _POST_ONLY:
            draft.restrict(entry, "post", on_parent=on_parent)

    settings: dict[str, bool | int | None] = {
        name: keys.pop(key).boolean() for key, name in _SWITCHES.items() if key in keys
    }
    if sticky := keys.pop("set_sticky", None):
        slot = sticky.integer() if sticky.word() in PIN_SLOTS else None
        settings |= {"pinned": bool(slot) or sticky.boolean(), "pin_slot": slot}
    action = _take_choice(keys, "action", get_args(Action))
    sort = _take_choice(keys, "set_suggested_sort", tuple(_SORTS))
    report_reason = _take_text(keys, "report_reason")
    return Effects(
        action=cast(Action | None, action),
        reason=_take_text(keys, "action_reason") or report_reason,
        set_flair=take_flair(keys, draft),
        settings=settings,
        suggested_sort=_SORTS[sort] if sort else None,
        checks_reports="reports" in keys,
    )


def take_flair(keys: dict[str, Entry], draft: Draft) -> SetFlair | None:
    overwrite = _take_switch(keys, "overwrite_flair")
    entry = keys.pop("set_flair", None)
    if entry is None or entry.value is None:
        return None
    if isinstance(entry.value, dict):
        parts = entry.mapping()
        flair = Flair(*(_take_text(parts, name) for name in ("text", "css_class", "template_id")))
        if parts:
            raise next(iter(parts.values())).error("is not one of text, css_class and template_id")
    elif len(texts := entry.texts()) in (1, 2):
        flair = Flair(*texts)
    else:
        raise entry.error("must be a text, or a list of a text and a CSS class")
    if flair.template_id:
        draft.needs.add("flair_templates")
    return SetFlair(flair, overwrite)


def take_notices(keys: dict[str, Entry]) -> Notices:
    pinned, locked = _take_switch(keys, "comment_stickied"), _take_switch(keys, "comment_locked")
    comment = _take_text(keys, "comment")
    reply = Reply(comment, pinned, locked) if comment else None
    return Notices(reply, _take_message(keys, "message"), _take_message(keys, "modmail"))


def _take_message(keys: dict[str, Entry], key: str) -> Message | None:
    subject, body = _take_text(keys, f"{key}_subject"), _take_text(keys, key)
    return Message(subject or DEFAULT_SUBJECT, body) if body else None


def _take_text(keys: dict[str, Entry], key: str) -> str:
    return keys.pop(key).text().strip() if key in keys else ""


def _take_switch(keys: dict[str, Entry], key: str) -> bool:
    return key in keys and keys.pop(key).boolean()


def _take_choice(keys: dict[str, Entry], key: str, choices: tuple[str, ...]) -> str | None:
    entry = keys.pop(key, None)
    if entry and entry.word() not in choices:
        raise entry.error(f"must be one of {', '.join(choices)}, not {quoted(entry.word())}")
    return entry.word() if entry else None
