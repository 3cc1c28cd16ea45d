"""Text with its matches marked, as HTML."""

import unicodedata
from html import escape
from itertools import accumulate

from hubbub.core import markdown
from hubbub.features.cards.models import Card
from hubbub.features.search.syntax import Query
from hubbub.features.search.terms import MAX_WORD, cut, stretch_with, words_in
from hubbub.features.things.models import Post, Thing

EXCERPT_CHARACTERS = 240
# How much of it comes before the first match.
LEAD_CHARACTERS = 60
# A match that lies deeper in a body than this is not shown, so that a page of long posts stays quick.
MAX_SOURCE = 20_000

Span = tuple[int, int]


def marked(query: Query, text: str, most: int | None = None) -> str:
    """All of the text, or about `most` characters around its first match."""
    text = unicodedata.normalize("NFC", text)
    hits = _hits(query, text)
    start, end = 0, len(text)
    if most is not None and len(text) > most:
        start, end = _around(hits[0] if hits else (0, 0), text, most)
    html, done = ["…" if start else ""], start
    for hit_start, hit_end in hits:
        if hit_end > end:
            break
        html += (escape(text[done:hit_start]), "<mark>", escape(text[hit_start:hit_end]), "</mark>")
        done = hit_end
    html += (escape(text[done:end]), "…" if end < len(text) else "")
    return "".join(html).replace("</mark><mark>", "").replace("</mark> <mark>", " ")


def of_html(query: Query, html: str) -> str:
    text = html and markdown.plain_text(markdown.beginning(html, MAX_SOURCE))
    return text and marked(query, text, EXCERPT_CHARACTERS)


def of_thing(query: Query, card: Card[Thing]) -> str:
    """A post that is marked as a spoiler or as adult shows none of its body in lists."""
    thing = card.thing
    if isinstance(thing, Post) and (thing.attrs.spoiler or card.is_nsfw):
        return ""
    return of_html(query, thing.body_html)


def _hits(query: Query, text: str) -> list[Span]:
    """The words that match, in order."""
    start, end = stretch_with([term for phrase in query.wanted for term in phrase.terms], text)
    if start == end:
        return []
    pieces, terms, _ = cut(text[start:end])
    places: set[int] = set()
    for phrase in query.wanted:
        wanted, at = list(phrase.terms), -1
        for _ in range(terms.count(wanted[0])):
            at = terms.index(wanted[0], at + 1)
            if terms[at : at + len(wanted)] == wanted:
                places.update(range(at, at + len(wanted)))
    ends = list(accumulate(map(len, pieces), initial=start))
    return [(ends[2 * place + 1], ends[2 * place + 2]) for place in sorted(places)]


def _around(hit: Span, text: str, most: int) -> Span:
    """About `most` characters that hold the hit. They start and end with a whole word, if one is near."""
    words, start = words_in(text), 0
    if (begin := min(hit[0] - LEAD_CHARACTERS, len(text) - most)) > 0:
        near = words.finditer(text, max(text.rfind(" ", 0, begin), begin - MAX_WORD, 0))
        start = min(next((word.start() for word in near if word.start() >= begin), begin), hit[0])
    limit = start + most
    if limit >= len(text):
        return start, len(text)
    # From the space before the last one, so that the word in front of a cut one is seen.
    near = words.finditer(text, max(text.rfind(" ", 0, text.rfind(" ", 0, limit)), start), limit + 1)
    return start, max(max((word.end() for word in near if word.end() <= limit), default=limit), hit[1])
