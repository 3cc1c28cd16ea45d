"""Reads what was typed into the search box: words, "phrases", and either with a minus before it."""

import re

from msgspec import Struct

from hubbub.core import text
from hubbub.core.errors import Invalid
from hubbub.features.search.terms import cut, term_of

MAX_QUERY = 512
MAX_TERMS = 64

# Phones and word processors put curly quotes and dashes in place of the plain ones.
_QUOTES = '"“”„«»「」＂'
_PART = re.compile(rf"([-−–]?)(?:[{_QUOTES}]([^{_QUOTES}]*)[{_QUOTES}]?|([^\s{_QUOTES}]+))")
_FILLER_WORDS = (
    "a an and are as at be by do for from how i in is it my of on or that the this to was what with"
)
_FILLERS = frozenset(map(term_of, _FILLER_WORDS.split()))


class Phrase(Struct, frozen=True):
    """Terms that stand next to each other. A lone word is a phrase of one."""

    terms: tuple[str, ...]
    lexemes: tuple[str, ...]  # What the index is asked for: each term, or the pair that it starts.

    @property
    def tsquery(self) -> str:
        return "(" + " <-> ".join(f"'{lexeme}'" for lexeme in self.lexemes) + ")"


class Query(Struct, frozen=True):
    wanted: tuple[Phrase, ...]
    unwanted: tuple[Phrase, ...]

    @property
    def lexemes(self) -> list[str]:
        """Those that every match holds, quoted."""
        return list(dict.fromkeys(f"'{lexeme}'" for phrase in self.wanted for lexeme in phrase.lexemes))

    @property
    def is_plain(self) -> bool:
        """Whether everything that holds its lexemes is a match."""
        return not self.unwanted and all(len(phrase.lexemes) == 1 for phrase in self.wanted)

    @property
    def tsquery(self) -> str:
        return " & ".join([p.tsquery for p in self.wanted] + [f"!{p.tsquery}" for p in self.unwanted])


def parse(typed: str) -> Query:
    """With no word in it, the query wants nothing and so matches nothing."""
    wanted: list[Phrase] = []
    fillers: list[Phrase] = []
    unwanted: list[Phrase] = []
    if not (typed := text.line("q", typed, most=MAX_QUERY)):
        raise Invalid("q", "Type something to search for.")
    for minus, quoted, bare in _PART.findall(typed):
        _, terms, pairs = cut(quoted or bare)
        if terms:
            phrase = Phrase(tuple(terms), tuple(pairs.get(at, term) for at, term in enumerate(terms)))
            is_filler = bare and len(terms) == 1 and terms[0] in _FILLERS
            (unwanted if minus else fillers if is_filler else wanted).append(phrase)
    query = Query(tuple(dict.fromkeys(wanted or fillers)), tuple(dict.fromkeys(unwanted)))
    if query.unwanted and not query.wanted:
        raise Invalid("q", "A minus only leaves results out. Add a word to search for.")
    if (size := sum(len(phrase.terms) for phrase in query.wanted + query.unwanted)) > MAX_TERMS:
        raise Invalid("q", f"The search has {size} words; the limit is {MAX_TERMS}.")
    return query
