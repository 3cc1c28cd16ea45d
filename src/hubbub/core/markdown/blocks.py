"""Block rules: quotes and spoiler blocks, headings without a space, and the limit on depth."""

import re

from markdown_it.rules_block import StateBlock, blockquote, paragraph

from hubbub.core.markdown.markup import MAX_NESTING, SPOILER_ATTRIBUTES

# A nested list takes two levels: the list and its item. A quote is charged two as well.
MAX_BLOCK_LEVEL = 2 * MAX_NESTING
_SPOILER_END = re.compile(r"(?P<closer>!<)|\n[ \t>]*?(?:\n|>!)")
_TIGHT_HEADING = re.compile(r"(#{1,6}+)(\S.*)")


def line_text(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def push_text(state: StateBlock, tag: str, text: str, attributes: dict[str, str]) -> None:
    """Add an element that holds inline text."""
    state.push(f"{tag}_open", tag, 1).attrs.update(attributes)
    state.push("inline", "", 0).content = text
    state.push(f"{tag}_close", tag, -1)


def too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Past the depth limit everything is a paragraph; the parser's own limit would drop the text."""
    return state.level >= MAX_BLOCK_LEVEL and paragraph(state, start, end, silent)


def tight_heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if state.sCount[start] != state.blkIndent or not (match := _TIGHT_HEADING.match(line_text(state, start))):
        return False
    if not silent:
        title = match[2].rstrip(" \t")
        # `#Title#` closes its heading; `#Learn C#` cannot be told from it, as on Reddit.
        push_text(state, f"h{len(match[1])}", title.rstrip("#").rstrip(" \t") or title, {})
        state.line = start + 1
    return True


def quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    kind = _quote_kind(state, start)
    if kind is None or state.is_code_block(start):
        return False
    if silent:
        return True
    stop = _quote_end(state, start, end, kind)
    state.level += 1
    if kind == ">!":
        _spoiler_block(state, start, stop)
    else:
        line_max, state.lineMax = state.lineMax, stop
        blockquote(state, start, stop, False)
        state.lineMax = line_max
    state.level -= 1
    return True


def _quote_kind(state: StateBlock, line: int) -> str | None:
    """The marker that opens the line: `>`, `>!`, or none if it is text or an inline spoiler."""
    position = state.bMarks[line] + state.tShift[line]
    if not state.src.startswith(">", position):
        return None
    if not state.src.startswith(">!", position):
        return ">"
    found = _SPOILER_END.search(state.src, position + 2)
    return None if found and found["closer"] else ">!"


def _quote_end(state: StateBlock, start: int, end: int, kind: str) -> int:
    """A quote is its marked lines, then any unmarked ones. Stopping there keeps the scan linear."""
    unmarked = False
    for line in range(start + 1, end):
        if state.isEmpty(line) or 0 <= state.sCount[line] < state.blkIndent:
            return line
        if not state.src.startswith(">", state.bMarks[line] + state.tShift[line]):
            unmarked = True
        elif unmarked or _quote_kind(state, line) != kind:
            return line
    return end


def _spoiler_block(state: StateBlock, start: int, stop: int) -> None:
    lines = (line_text(state, line).removeprefix(">!").removeprefix(" ") for line in range(start, stop))
    state.push("blockquote_open", "blockquote", 1).attrs.update(SPOILER_ATTRIBUTES)
    inner = StateBlock("\n".join(lines), state.md, state.env, state.tokens)
    inner.level = state.level
    state.md.block.tokenize(inner, 0, inner.lineMax)
    state.push("blockquote_close", "blockquote", -1)
    state.line = stop
