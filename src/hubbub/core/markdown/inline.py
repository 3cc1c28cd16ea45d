"""Inline rules: spoilers, superscript and bare links."""

import re
from typing import cast

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.utils import EnvType

from hubbub.core.markdown.links import BARE_LINK, read_bare_link
from hubbub.core.markdown.markup import MAX_NESTING, SPOILER_ATTRIBUTES

_MARKUP = r"[\n\\`*_~\[\]<&^]|>!"
_NEXT_MARKUP = re.compile(_MARKUP)
_NEXT_MARKUP_OR_LINK = re.compile(f"{_MARKUP}|{BARE_LINK}")
_BARE_LINK = re.compile(BARE_LINK)

_SPOILER = re.compile(r">!((?:\\.|`[^`]*+`|(?!!<).)*+)!<", re.DOTALL)
# A superscript never ends inside an escape, a link or a spoiler.
_UNBROKEN = r"\\\S|\[[^\[\]]*+\]\([^()\s]*+\)|>!(?:(?!!<|>!).)*+!<"
_SUPERSCRIPT_GROUP = re.compile(rf"\^\(((?:{_UNBROKEN}|[^)])*+)\)", re.DOTALL)
# By the emphasis marker that is open: in `*x^2*` the last star closes the emphasis.
_SUPERSCRIPT_WORD = {
    marker: re.compile(rf"\^((?:{_UNBROKEN}|[^\s{marker}])++)", re.DOTALL) for marker in ("", "*", "_", "~")
}


class _Span(StateInline):
    """A run of inline text. Spoilers and superscripts are spans of their own, so no markup crosses their edge."""

    def __init__(self, source: str, md: MarkdownIt, env: EnvType, depth: int) -> None:
        super().__init__(source, md, env, [])
        self.depth = depth
        self._unclosed: set[tuple[re.Pattern[str], int]] = set()
        # Looking for links at every word is the slowest part of reading ordinary text.
        may_link = "/" in source or "@" in source or "www." in source.lower()
        self.next_stop = _NEXT_MARKUP_OR_LINK if may_link else _NEXT_MARKUP

    def parse(self) -> list[Token]:
        self.md.inline.tokenize(self)
        for rule in self.md.inline.ruler2.getRules(""):
            rule(self)
        return self.tokens

    def match_enclosed(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Match an opener with its closer. A miss is remembered, or a row of openers would be quadratic."""
        key = (pattern, self.posMax)
        if key in self._unclosed:
            return None
        match = pattern.match(self.src, self.pos, self.posMax)
        if match is None:
            self._unclosed.add(key)
        return match

    def open_marker(self) -> str:
        """The marker of the emphasis that was just opened, if any."""
        if self.delimiters and (last := self.delimiters[-1]).open and not last.close:
            return chr(last.marker)
        return ""

    def wrap(self, match: re.Match[str], tag: str, attributes: dict[str, str]) -> None:
        inner = _Span(match[1].strip(" "), self.md, self.env, self.depth + 1)
        inner.linkLevel = self.linkLevel
        self.push(f"{tag}_open", tag, 1).attrs.update(attributes)
        tokens = inner.parse()
        self.tokens.extend(tokens)
        self.tokens_meta.extend([None] * len(tokens))
        self.push(f"{tag}_close", tag, -1)
        self.pos = match.end()


def parse_spans(state: StateCore) -> None:
    for token in state.tokens:
        if token.type == "inline":
            token.children = _Span(token.content, state.md, state.env, 0).parse()


def text(state: StateInline, silent: bool) -> bool:
    """Take everything up to the next place where another rule could match."""
    # No link starts in link text, and a look ahead (`silent`) only seeks the end of link text.
    pattern = _NEXT_MARKUP if silent or state.linkLevel else cast(_Span, state).next_stop
    stop = pattern.search(state.src, state.pos, state.posMax)
    end = stop.start() if stop else state.posMax
    if end == state.pos:
        return False
    if not silent:
        state.append_pending(state.src[state.pos : end])
    state.pos = end
    return True


def bare_link(state: StateInline, silent: bool) -> bool:
    if silent or state.linkLevel or not (match := _BARE_LINK.match(state.src, state.pos, state.posMax)):
        return False
    length, label, target = read_bare_link(match, cast(_Span, state).open_marker())
    state.push("link_open", "a", 1).attrs["href"] = target
    state.push("text", "", 0).content = label
    state.push("link_close", "a", -1)
    state.pos += length
    return True


def spoiler(state: StateInline, silent: bool) -> bool:
    span = cast(_Span, state)
    if silent or not span.src.startswith(">!", span.pos) or not (match := span.match_enclosed(_SPOILER)):
        return False
    span.wrap(match, "span", SPOILER_ATTRIBUTES)
    return True


def superscript(state: StateInline, silent: bool) -> bool:
    span = cast(_Span, state)
    if silent or span.src[span.pos] != "^" or span.depth >= MAX_NESTING:
        return False
    if span.src.startswith("^(", span.pos):
        match = span.match_enclosed(_SUPERSCRIPT_GROUP)
    else:
        match = _SUPERSCRIPT_WORD[span.open_marker()].match(span.src, span.pos, span.posMax)
    if match is None:
        return False
    span.wrap(match, "sup", {})
    return True
