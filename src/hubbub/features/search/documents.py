"""What the index holds for an item, as the text of a tsvector."""

import re
from collections.abc import Iterable
from itertools import count

from hubbub.core import markdown
from hubbub.features.communities.models import Community
from hubbub.features.search import labels
from hubbub.features.search.terms import cut

# PostgreSQL's limits: places go up to 16,383, and a tsvector up to a megabyte.
LAST_PLACE = 16_383
# For terms that lie past the last place, or pair two that do. They can be found, but not as part of a phrase.
MAX_UNPLACED_BYTES = 300_000
# Keeps the placed terms within that megabyte, however long each is.
MAX_PLACED_BYTES = 400_000
SHORTEST_NAME_START = 3

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z0-9])")
_STRONGEST, _STRONG, _ORDINARY = "A", "B", ""


def of_item(id_: int, community_id: int, author_id: int | None, title: str, extra: str, html: str) -> str:
    """`extra` is a post's flair and link. What a spoiler hides is left out, as it is from excerpts."""
    marks = [labels.community(community_id), *labels.of_id(id_)]
    if author_id:
        marks.append(labels.author(author_id))
    return _vector(marks, [(title, _STRONGEST), (extra, _STRONG), (markdown.plain_text(html), _ORDINARY)])


def of_community(community: Community) -> str:
    """A name is often words run together, so its parts and its beginnings are terms too."""
    name, attrs = community.name, community.attrs
    starts = " ".join(name[:end] for end in range(SHORTEST_NAME_START, len(name)))
    fields = [
        (f"{name} {_HUMP.sub(' ', name)}", _STRONGEST),
        (attrs.title, _STRONG),
        (markdown.plain_text(attrs.description_html), _ORDINARY),
        (starts, _ORDINARY),
    ]
    return _vector(labels.of_id(community.id), fields)


def _vector(lexemes: list[str], fields: Iterable[tuple[str, str]]) -> str:
    first = 1
    for text, weight in fields:
        if not text:
            continue
        _, terms, pairs = cut(text)
        room = max(LAST_PLACE - first, 0)
        if len(text) > LAST_PLACE:
            room = min(room, _fitting(terms, MAX_PLACED_BYTES))
        lexemes += map(f"'{{}}':{{}}{weight}".format, terms[:room], count(first))
        lexemes += (f"'{pair}':{first + at}{weight}" for at, pair in pairs.items() if at < room)
        if len(terms) > room:
            rest = list(
                dict.fromkeys(t for at in range(room, len(terms)) for t in (terms[at], pairs.get(at)) if t)
            )
            lexemes += (f"'{term}'" for term in rest[: _fitting(rest, MAX_UNPLACED_BYTES)])
        # One place stays empty, so that no phrase runs from one field into the next.
        first += len(terms) + 1
    return " ".join(lexemes)


def _fitting(terms: list[str], budget: int) -> int:
    """How many of the first terms fit, with the four bytes that a tsvector spends on each."""
    for number, term in enumerate(terms):
        if (budget := budget - len(term.encode()) - 4) < 0:
            return number
    return len(terms)
