"""Text with its matches marked, as HTML."""

import re
from bisect import bisect_left, bisect_right
from html import escape
from itertools import accumulate

from hubbub.core import markdown
from hubbub.features.cards.models import Card
from hubbub.features.search.syntax import Query
from hubbub.features.search.terms import cut
from hubbub.features.things.models import Post, Thing

EXCERPT_CHARACTERS = 240
# How much of it comes before the first match.
LEAD_CHARACTERS = 60
# A match that lies deeper in a body than this is not shown, so that a page of long posts stays quick.
MAX_SOURCE = 20_000

_CUT_TAG = re.compile(r"<[^<>]*$")


def marked(query: Query, text: str, most: int | None = None) -> str:
    """All of the text, or about `most` characters around its first match."""
    pieces, terms, _ = cut(text)
    hits = _hits(query, terms)
    start, end = 0, len(pieces)
    if most is not None and len(text) > most:
        ends = list(accumulate(map(len, pieces)))
        first = 2 * min(hits, default=0) + 1
        begin = min(ends[first - 1] - LEAD_CHARACTERS, len(text) - most)
        start = min(bisect_left(ends, begin) + 1 | 1, first) if begin > 0 else 0
        end = max(bisect_right(ends, (ends[start - 1] if start else 0) + most) & ~1, first + 1)
    # The text is escaped in one go, with characters that it cannot hold standing in for the tags.
    shown = [piece[:most] for piece in pieces[start:end]] if start or end < len(pieces) else pieces
    for place in (2 * hit + 1 - start for hit in hits):
        if 0 <= place < len(shown):
            shown[place] = f"\ud800{shown[place]}\ud801"
    html = escape("".join(shown)).replace("\ud801\ud800", "").replace("\ud801 \ud800", " ")
    html = html.replace("\ud800", "<mark>").replace("\ud801", "</mark>")
    return f"{'…' if start else ''}{html}{'…' if end < len(pieces) else ''}"


def of_html(query: Query, html: str) -> str:
    source = _CUT_TAG.sub("", html[:MAX_SOURCE]) if len(html) > MAX_SOURCE else html
    return marked(query, markdown.plain_text(source), EXCERPT_CHARACTERS) if html else ""


def of_thing(query: Query, card: Card[Thing]) -> str:
    """A post that is marked as a spoiler or as adult shows none of its body in lists."""
    thing = card.thing
    if isinstance(thing, Post) and (thing.attrs.spoiler or thing.attrs.nsfw or card.community.attrs.nsfw):
        return ""
    return of_html(query, thing.body_html)


def _hits(query: Query, terms: list[str]) -> set[int]:
    hits: set[int] = set()
    for phrase in query.wanted:
        wanted, at = list(phrase.terms), -1
        for _ in range(terms.count(wanted[0])):
            at = terms.index(wanted[0], at + 1)
            if terms[at : at + len(wanted)] == wanted:
                hits.update(range(at, at + len(wanted)))
    return hits
