"""`{{placeholders}}`, filled in one pass so that those typed by a user stay as typed."""

import re
from collections.abc import Callable

import regex
from msgspec import Struct

from hubbub.features.automod.facts import Facts
from hubbub.features.automod.fields import domains

Matches = dict[str, regex.Match[str]]

_PLACEHOLDER = re.compile(r"\{\{([^{}]{1,100})\}\}")
_MATCH = re.compile(r"match(?:-(?![0-9]+$)(?P<check>.+?))??(?:-(?P<group>[0-9]+))?")
_VALUES: dict[str, Callable[[Facts], str]] = {
    "author": lambda facts: facts.author.name,
    "author_flair_text": lambda facts: facts.author.flair.text,
    "author_flair_css_class": lambda facts: facts.author.flair.css_class,
    "author_flair_template_id": lambda facts: facts.author.flair.template_id,
    "subreddit": lambda facts: facts.community.name,
    "permalink": lambda facts: facts.item.permalink,
    "body": lambda facts: facts.item.body,
    "kind": lambda facts: "comment" if facts.item.kind == "comment" else "submission",
    "title": lambda facts: (facts.parent or facts.item).title,
}
_POST_VALUES: dict[str, Callable[[Facts], str]] = {
    "url": lambda facts: facts.item.url or facts.item.permalink,
    "domain": lambda facts: domains(facts)[0],
}
# Every other placeholder gives some of the item's own words.
_NOT_QUOTING = _VALUES.keys() - {"body", "title"}
WITHHELD = "…"


def placeholder_names(text: str) -> set[str]:
    return set(_PLACEHOLDER.findall(text))


class Filler(Struct):
    facts: Facts
    matches: Matches
    may_quote: bool = True

    def fill(self, template: str, limit: int) -> str:
        """Fill a template and cut it at `limit`, without ever building more than that."""
        parts: list[str] = []
        for index, piece in enumerate(_PLACEHOLDER.split(template)):
            value = self._value(piece) if index % 2 else piece
            if index % 2 and value and not self.may_quote and piece not in _NOT_QUOTING:
                value = WITHHELD
            parts.append((f"{{{{{piece}}}}}" if value is None else value)[:limit])
            limit -= len(parts[-1])
            if not limit:
                break
        return "".join(parts)

    def _value(self, name: str) -> str | None:
        if name in _VALUES:
            return _VALUES[name](self.facts)
        if name in _POST_VALUES and self.facts.item.kind != "comment":
            return _POST_VALUES[name](self.facts)
        wanted = _MATCH.fullmatch(name)
        if not wanted or not self.matches:
            return None
        match = self.matches.get((wanted["check"] or next(iter(self.matches))).lower())
        group = int(wanted["group"] or 1)
        return None if match is None or group > match.re.groups else match[group] or ""
