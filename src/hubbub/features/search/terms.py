"""Cuts text into terms, the same way for documents, queries and highlights.

PostgreSQL's own parser depends on the server's locale, and folding accents there takes an extension.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import regex
from Stemmer import Stemmer  # type: ignore[import-not-found]

# A longer run of letters is cut into several terms.
MAX_WORD = 48
# A stem is the beginning of its word, but for this many letters at its end: "dying" gives "die".
REWRITTEN_LETTERS = 2
CACHED_TERMS = 1 << 15

# Scripts whose words are not set apart by spaces, or not from their endings. Each character is a term.
_UNSPACED = (
    r"[[\p{L}\p{Nl}]&&[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰ]]"
)
_LANGUAGES = r"[Cc]\+\+|[CcFf]#"
_ASCII_WORD = re.compile(rf"({_LANGUAGES}|[A-Za-z0-9]{{1,{MAX_WORD}}})")
_WORD = regex.compile(
    rf"(?V1)({_LANGUAGES}|{_UNSPACED}[\p{{M}}ﾞﾟ]{{0,4}}"
    rf"|[\p{{L}}\p{{Nd}}][[\p{{L}}\p{{Nd}}\p{{M}}\xad]--{_UNSPACED}]{{0,{MAX_WORD - 1}}})"
)
_IS_UNSPACED = regex.compile(f"(?V1){_UNSPACED}").match
# Accents, and Hebrew and Arabic vowel points. In other scripts a mark makes another letter.
_IGNORED = regex.compile(
    r"[\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\ufe00-\ufe0f]|[^\p{L}\p{N}\p{M}]"
)
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})
_stem = Stemmer("english", 0).stemWord


class Cut(NamedTuple):
    pieces: list[str]  # The text: what lies between words at even places, and the words at odd ones.
    terms: list[str]  # One for each word.
    # By place in `terms`: an unspaced character with the next, which is far rarer than either alone.
    pairs: dict[int, str]


def cut(text: str) -> Cut:
    pieces = words_in(text).split(unicodedata.normalize("NFC", text))
    terms = list(map(term_of, pieces[1::2]))
    if text.isascii():
        return Cut(pieces, terms, {})
    pairs = {
        place: terms[place] + terms[place + 1]
        for place, gap in enumerate(pieces[2:-1:2])
        if not gap and _IS_UNSPACED(terms[place]) and _IS_UNSPACED(terms[place + 1])
    }
    return Cut(pieces, terms, pairs)


def words_in(text: str) -> "re.Pattern[str] | regex.Pattern[str]":
    """The pattern of this text's words."""
    return _ASCII_WORD if text.isascii() else _WORD


def stretch_with(terms: Iterable[str], text: str) -> tuple[int, int]:
    """Where a stretch of whole words starts and ends, outside which the text has none of these terms.

    Looking for their beginnings is much quicker than stemming every word.
    """
    if not text.isascii():
        return 0, len(text)
    lower, start, end = text.lower(), len(text), 0
    for term in terms:
        beginning = term[:-REWRITTEN_LETTERS] or term[0]
        if (first := lower.find(beginning)) >= 0:
            start, end = min(start, first), max(end, lower.rfind(beginning))
    if start > end:
        return 0, 0
    end = text.find(" ", end)
    return text.rfind(" ", 0, start) + 1, end if end >= 0 else len(text)


@lru_cache(CACHED_TERMS)
def term_of(word: str) -> str:
    """Never empty, and with no quote or backslash, so it can stand between quotes in a tsvector or tsquery."""
    folded = word
    if not word.isascii():
        bare = _IGNORED.sub("", unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", word).casefold()))
        folded = unicodedata.normalize("NFC", bare.translate(_PLAIN))[:MAX_WORD] or word
    return str(_stem(folded.lower()))
