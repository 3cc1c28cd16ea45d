"""The parser: CommonMark without HTML or images, plus Reddit's extensions."""

import re
from types import SimpleNamespace
from typing import Any

from markdown_it import MarkdownIt, helpers
from markdown_it.common.utils import unescapeAll
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from hubbub.core.markdown import blocks, inline, links, tables
from hubbub.core.markdown.markup import MAX_NESTING, OUTSIDE_REL

# A reference link repeats its target at each use. All uses together may add this many characters,
# plus so many for each character of source.
REFERENCE_ALLOWANCE = 20_000
REFERENCE_ALLOWANCE_PER_CHARACTER = 8
_EMPHASIS_TAGS = frozenset({"em", "strong", "del"})
# Reddit taught people to escape only the closing bracket: `[x](http://e.test/a_(b\))`.
_HALF_ESCAPED_TARGET = re.compile(r"[^\s()<]*+\([^\s()\\]*+\\\)[^\s()\\]*+(?=\))")


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return links.normalise_target(url)

    def normalizeLinkText(self, link: str) -> str:
        return link

    def validateLink(self, url: str) -> bool:
        return links.is_allowed(url)


def _read_target(source: str, start: int, end: int) -> Any:
    if match := _HALF_ESCAPED_TARGET.match(source, start, end):
        return SimpleNamespace(ok=True, pos=match.end(), str=unescapeAll(match[0]))
    return helpers.parseLinkDestination(source, start, end)


def _finish(state: StateCore) -> None:
    """Mark outside links, and leave out the tags (never the text) that pass a limit."""
    allowance = REFERENCE_ALLOWANCE + REFERENCE_ALLOWANCE_PER_CHARACTER * len(state.src)
    for block in state.tokens:
        opened: list[Token] = []
        for token in block.children or ():
            if token.tag == "s":
                token.tag = "del"
            if token.nesting < 0:
                token.hidden = opened.pop().hidden
            elif token.nesting > 0:
                token.hidden = token.tag in _EMPHASIS_TAGS and len(opened) >= MAX_NESTING
                opened.append(token)
            if token.type != "link_open":
                continue
            token.hidden = not token.attrs["href"]
            if "label" in token.meta:
                allowance -= sum(len(str(value)) for value in token.attrs.values())
                token.hidden = allowance < 0
            if links.is_outside(str(token.attrs["href"])):
                token.attrs["rel"] = OUTSIDE_REL


def build_parser() -> MarkdownIt:
    options = {"html": False, "store_labels": True, "maxNesting": blocks.MAX_BLOCK_LEVEL + 2}
    parser = _Parser("commonmark", options)
    parser.enable("strikethrough").disable(["html_block", "html_inline", "image", "normalize"])
    parser.helpers = SimpleNamespace(**vars(helpers) | {"parseLinkDestination": _read_target})  # type: ignore[assignment]

    block = parser.block.ruler
    block.before("table", "too_deep", blocks.too_deep)
    block.before("code", "pipe_table", tables.table, {"alt": ["paragraph", "reference"]})
    block.at("blockquote", blocks.quote, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    block.before("heading", "tight", blocks.tight_heading, {"alt": ["paragraph", "reference", "blockquote"]})

    parser.inline.ruler.at("text", inline.text)
    for rule in (inline.spoiler, inline.superscript, inline.bare_link):
        parser.inline.ruler.push(rule.__name__, rule)

    parser.core.ruler.at("inline", inline.parse_spans)
    parser.core.ruler.push("finish", _finish)
    # Rule chains are compiled on first use, which two threads must not do at once.
    parser.render("warm *up*")
    return parser
