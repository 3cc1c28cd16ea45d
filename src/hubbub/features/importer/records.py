"""Turns a line of an archive into a Record."""

import json
import re
import time
from collections.abc import Callable
from enum import IntEnum

from hubbub.core.attrs import to_json
from hubbub.core.errors import Invalid
from hubbub.core.links import parse_link
from hubbub.features.communities.flair import Flair
from hubbub.features.communities.models import CommunityType
from hubbub.features.importer import attachments, fields
from hubbub.features.importer.fields import BadRecord, Raw
from hubbub.features.importer.models import Escaping, Record
from hubbub.features.things.models import State

# 2023-04-01. Archives escape &, < and > in what was written before.
ESCAPED_BEFORE = 1_680_307_200
# Leaves room for votes in a 32-bit total.
MAX_SCORE = 1_000_000_000
MAX_AUTHOR = 200
CLOCK_SLACK_SECONDS = 86_400
REDDIT = "https://www.reddit.com"

# Any other type that an archive names is taken as private.
_ACCESS: dict[str, CommunityType] = {
    "": "public",
    "public": "public",
    "restricted": "restricted",
    "archived": "restricted",
    "gold_restricted": "restricted",
}
_BY_AUTHOR = ("deleted", "author")
_NO_AUTHOR = ("[deleted]", "[removed]")
_PERMALINK = re.compile(r"/r/([^/]+)/")
_TIME_BITS = 40
_decode = json.JSONDecoder(parse_constant=lambda _: None).decode


class Fate(IntEnum):
    """What a copy says became of its item. Between copies, the highest is believed."""

    KEPT = 0
    REMOVED = 1
    RESTORED = 2
    REMOVED_LATER = 3
    DELETED = 4


_MARKERS = {"[deleted]": Fate.DELETED, "[removed]": Fate.REMOVED, "[ Removed by Reddit ]": Fate.REMOVED_LATER}
_STATES: dict[Fate, State] = {Fate.REMOVED: "removed", Fate.REMOVED_LATER: "removed", Fate.DELETED: "deleted"}


def load(line: bytes) -> object:
    try:
        return _decode(line.decode().removeprefix("\ufeff"))
    except UnicodeDecodeError:
        raise BadRecord("not UTF-8 text") from None
    except (ValueError, RecursionError) as error:
        raise BadRecord(f"not JSON ({getattr(error, 'msg', 'too large or too deep')})") from None


def parse(raw: object, escaped: Escaping) -> Record | None:
    """None for what is left out on purpose."""
    if not isinstance(raw, dict):
        raise BadRecord("not a JSON object; an archive has one object a line")
    is_post = raw.get("title") is not None and raw.get("link_id") is None
    if not is_post and (raw.get("link_id") is None or "body" not in raw):
        raise BadRecord("neither a post (with title) nor a comment (with link_id and body)")
    subreddit = fields.text(raw, "subreddit").strip()
    if not subreddit and (found := _PERMALINK.match(fields.text(raw, "permalink"))):
        subreddit = found[1]
    kind = fields.text(raw, "subreddit_type").strip().lower()
    if kind == "user" or (not kind and subreddit.startswith("u_")) or fields.flag(raw, "promoted"):
        return None

    own_id, created = fields.source_id(raw, "id"), _created(raw)
    if is_post:
        record = Record(own_id, "", created, subreddit, _ACCESS.get(kind, "private"))
    else:
        post = fields.source_id(raw, "link_id")
        record = Record(post, own_id, created, subreddit, _ACCESS.get(kind, "private"))
        parent = fields.parent_id(raw)
        is_top = parent == post and not str(raw["parent_id"]).startswith("t1_")
        record.parent = "" if is_top else parent
    is_escaped = escaped == "yes" or (escaped == "auto" and created < ESCAPED_BEFORE)

    def words(name: str) -> str:
        value = fields.text(raw, name)
        return fields.unescape(value) if is_escaped else value

    _read_content(record, raw, words)
    meta = fields.nested(raw, "_meta")
    fate = _fate(raw, meta, record.body)
    if is_post and fate not in _STATES:
        _read_target(record, raw, words("url").strip())
    record.rank = _rank(record, raw, meta, fate)
    return blank(record, _STATES[fate]) if fate in _STATES else record


def blank(record: Record, state: State) -> Record:
    """Drops the text. A removed item keeps its title and author, for moderators; a deleted one keeps nothing."""
    label = f"[{state}]"
    record.state, record.body, record.body_html = state, label, f"<p>{label}</p>"
    record.url = record.domain = record.edited = None
    if state == "deleted":
        record.title, record.author, record.score = label, "", 0
        record.attrs = to_json({"imported": True})
    return record


def _created(raw: Raw) -> int:
    created = fields.number(raw, "created_utc")
    if created is None:
        raise BadRecord("created_utc is missing")
    if not 0 <= created <= time.time() + CLOCK_SLACK_SECONDS:
        raise BadRecord(f"created_utc is not a past time in seconds since 1970: {created!s:.40}")
    return created


def _read_content(record: Record, raw: Raw, words: Callable[[str], str]) -> None:
    author = fields.text(raw, "author").strip()
    if len(author) > MAX_AUTHOR:
        raise BadRecord(f"author is longer than {MAX_AUTHOR} characters")
    record.author = "" if author in _NO_AUTHOR else author
    record.score = fields.number(raw, "score") or 0
    if abs(record.score) > MAX_SCORE:
        raise BadRecord(f"score is beyond {MAX_SCORE:,}")
    record.edited = _edited(raw, record.created)
    record.body = words("body" if record.comment else "selftext")

    attrs: dict[str, object] = {"imported": True}
    if fields.flag(raw, "locked"):
        attrs["locked"] = True
    if raw.get("distinguished") in ("moderator", "admin"):
        attrs["distinguished"] = raw["distinguished"]
    if record.author and (flair := words("author_flair_text").strip()):
        attrs["author_flair"] = Flair(flair)
    if not record.comment:
        record.title = " ".join(words("title").split()) or "[untitled]"
        if flair := words("link_flair_text").strip():
            attrs["flair"] = Flair(flair)
        for theirs, ours in (("over_18", "nsfw"), ("spoiler", "spoiler")):
            if fields.flag(raw, theirs):
                attrs[ours] = True
    if len(attrs) > 1:
        record.attrs = to_json(attrs)


def _edited(raw: Raw, created: int) -> int | None:
    """`true` means edited at an unknown time."""
    if not raw.get("edited"):
        return None
    try:
        edited = fields.number(raw, "edited")
    except BadRecord:
        edited = fields.flag(raw, "edited")
    if not edited:
        return None
    return edited if created <= edited <= time.time() else created


def _read_target(record: Record, raw: Raw, url: str) -> None:
    parts = [record.body, attachments.describe(raw)]
    if url and not fields.flag(raw, "is_self"):
        is_relative = url.startswith("/") and not url.startswith("//")
        try:
            record.url, record.domain = parse_link(REDDIT + url if is_relative else url)
        except Invalid:
            # An address that cannot be a link here is kept as a block of code.
            parts.insert(0, "    " + " ".join(url.split()))
    record.body = "\n\n".join(filter(None, parts))


def _fate(raw: Raw, meta: Raw, body: str) -> Fate:
    marked = _MARKERS.get(body)
    if meta and fields.flag(meta, "was_deleted_later"):
        by_author = marked is Fate.DELETED or (meta.get("removal_type") or "deleted") in _BY_AUTHOR
        return Fate.DELETED if by_author else Fate.REMOVED_LATER
    if marked is not None:
        return marked
    if meta and fields.flag(meta, "was_initially_deleted"):
        return Fate.RESTORED
    # A link post has no text in which to leave a marker.
    if category := raw.get("removed_by_category"):
        return Fate.DELETED if category in _BY_AUTHOR else Fate.REMOVED
    return Fate.KEPT


def _rank(record: Record, raw: Raw, meta: Raw, fate: Fate) -> int:
    """What was withdrawn outranks all else, the author's name included. Then come `_meta` and the later capture."""
    captured = max(
        fields.number(raw, "retrieved_on") or fields.number(raw, "retrieved_utc") or 0,
        fields.number(meta, "retrieved_2nd_on") or 0,
        record.edited or 0,
    )
    standing = fate << 2 | (not record.author) << 1 | bool(meta)
    return standing << _TIME_BITS | min(captured, (1 << _TIME_BITS) - 1)
