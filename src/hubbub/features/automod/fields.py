"""The fields that rules search and the states that they test, for items, authors and communities."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from hubbub.features.automod.facts import Facts, Flair, Item, Need
from hubbub.features.automod.patterns import DOMAIN_METHOD, METHODS

DAY_SECONDS = 86_400
ARCHIVE_SECONDS = 180 * DAY_SECONDS

Only = Literal["post", "comment"] | None


class Field(Struct, frozen=True):
    # The field's texts; none where it does not apply to the item.
    read: Callable[[Facts], Sequence[str]]
    method: str = METHODS["includes-word"]
    only: Only = None
    # What Reddit has and Hubbub lacks, if that is what the field describes.
    lacks: str = ""


class State(Struct, frozen=True):
    read: Callable[[Facts], bool]
    only: Only = None
    need: Need | None = None
    lacks: str = ""


class Scope(Struct, frozen=True):
    fields: Mapping[str, Field]
    states: Mapping[str, State]


def host(url: str) -> str:
    try:
        return (urlsplit(url).hostname or "").removeprefix("www.").rstrip(".")
    except ValueError:
        return ""


def domains(facts: Facts) -> list[str]:
    if facts.item.kind == "text":
        return [f"self.{facts.community.name}"]
    return [host(url) for url in _urls(facts)]


def has_body(item: Item) -> bool:
    """Whether checks on the body apply: link, image and video posts are exempt unless they have text."""
    return item.kind in ("comment", "text") or bool(item.body)


def _is_gallery(facts: Facts) -> bool:
    return facts.item.image_count > 1


def _urls(facts: Facts) -> list[str]:
    """Configs know an upload by Reddit's address for it, so an upload answers to that address too."""
    item = facts.item
    if item.kind in ("comment", "text"):
        return []
    if item.kind == "link":
        return [item.url]
    place = (
        "v.redd.it" if item.kind == "video" else "reddit.com/gallery" if _is_gallery(facts) else "i.redd.it"
    )
    return [item.url, f"https://{place}/{item.url.rpartition('/')[2]}"]


def _flair_fields(flair: Callable[[Facts], Flair], only: Only) -> dict[str, Field]:
    return {
        "flair_text": Field(lambda facts: [flair(facts).text], _EXACT, only),
        "flair_css_class": Field(lambda facts: [flair(facts).css_class], _EXACT, only),
        "flair_template_id": Field(lambda facts: [flair(facts).template_id], _EXACT, only),
    }


def _lacking_fields(feature: str, *names: str) -> dict[str, Field]:
    return dict.fromkeys(names, Field(lambda _: [], only="post", lacks=feature))


def _never(feature: str, only: Only = "post") -> State:
    return State(lambda _: False, only, lacks=feature)


_EXACT = METHODS["full-exact"]
POLLS, CROSSPOSTS, EMBEDS = "polls", "crossposts", "embed data"

ITEM = Scope(
    fields={
        "id": Field(lambda facts: [facts.item.id], _EXACT),
        "title": Field(lambda facts: [facts.item.title], only="post"),
        "body": Field(lambda facts: [facts.item.body] if has_body(facts.item) else []),
        "domain": Field(domains, DOMAIN_METHOD, "post"),
        "url": Field(_urls, METHODS["includes"], "post"),
        **_flair_fields(lambda facts: facts.item.flair, "post"),
        **_lacking_fields(EMBEDS, "media_author", "media_author_url", "media_title", "media_description"),
        **_lacking_fields(CROSSPOSTS, "crosspost_id", "crosspost_title"),
        **_lacking_fields(POLLS, "poll_option_text"),
    },
    states={
        "is_edited": State(lambda facts: facts.item.is_edited),
        "is_top_level": State(lambda facts: facts.item.is_top_level, "comment"),
        "is_gallery": State(_is_gallery, "post"),
        "past_archive_date": State(lambda facts: facts.item.age_seconds > ARCHIVE_SECONDS, "post"),
        "is_poll": _never(POLLS),
        "is_original_content": _never("original-content marks"),
        "is_meta_discussion": _never("meta discussions"),
    },
)
AUTHOR = Scope(
    fields={
        "id": Field(lambda facts: [facts.author.id], _EXACT),
        "name": Field(lambda facts: [facts.author.name]),
        **_flair_fields(lambda facts: facts.author.flair, None),
    },
    states={
        "is_moderator": State(lambda facts: facts.author.is_moderator),
        "is_contributor": State(lambda facts: facts.author.is_approved_member, need="approved_member"),
        "is_submitter": State(
            lambda facts: facts.item.kind != "comment" or facts.author.is_submitter, need="parent"
        ),
        "has_verified_email": State(lambda facts: facts.author.has_verified_email),
        "is_gold": _never("gold", None),
    },
)
COMMUNITY = Scope(
    fields={"name": Field(lambda facts: [facts.community.name]), "event_label": Field(lambda _: [""])},
    states={"is_nsfw": State(lambda facts: facts.community.is_nsfw)},
)
