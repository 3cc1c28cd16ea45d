"""Pipe tables. Unlike GitHub's, they end at a line with no pipe and allow spare separator columns."""

import re

from markdown_it.rules_block import StateBlock

from hubbub.core.markdown.blocks import line_text, push_text

_PIPE = re.compile(r"(?<!\\)\|")
_SEPARATOR_LINE = re.compile(r"[-:| \t]+")
_SEPARATOR_CELL = re.compile(r":?-+:?|::?")
_ALIGNMENTS = {(True, False): "left", (True, True): "center", (False, True): "right"}


def table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if not _is_row(state, start + 1, end) or not _SEPARATOR_LINE.fullmatch(line_text(state, start + 1)):
        return False
    if state.is_code_block(start) or not _is_row(state, start, end):
        return False
    header, separators = _cells(state, start), _cells(state, start + 1)
    if len(separators) < len(header) or not all(map(_SEPARATOR_CELL.fullmatch, separators)):
        return False
    if silent:
        return True

    columns = [_alignment(separator) for separator in separators[: len(header)]]
    state.push("table_open", "table", 1)
    state.push("thead_open", "thead", 1)
    _push_row(state, "th", header, columns)
    state.push("thead_close", "thead", -1)
    state.line = start + 2
    if _is_row(state, state.line, end):
        state.push("tbody_open", "tbody", 1)
        while _is_row(state, state.line, end):
            _push_row(state, "td", _cells(state, state.line), columns)
            state.line += 1
        state.push("tbody_close", "tbody", -1)
    state.push("table_close", "table", -1)
    return True


def _is_row(state: StateBlock, line: int, end: int) -> bool:
    return line < end and state.sCount[line] >= state.blkIndent and "|" in line_text(state, line)


def _cells(state: StateBlock, line: int) -> list[str]:
    cells = _PIPE.split(line_text(state, line).rstrip().removeprefix("|"))
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    return [cell.strip().replace("\\|", "|") for cell in cells]


def _alignment(separator: str) -> dict[str, str]:
    side = _ALIGNMENTS.get((separator.startswith(":"), separator[1:].endswith(":")))
    return {"align": side} if side else {}


def _push_row(state: StateBlock, tag: str, cells: list[str], columns: list[dict[str, str]]) -> None:
    state.push("tr_open", "tr", 1)
    for cell, attributes in zip(cells, columns, strict=False):
        push_text(state, tag, cell, attributes)
    # One cell stands for all that are missing, or a wide, sparse table would grow as rows times columns.
    if (missing := len(columns) - len(cells)) > 0:
        push_text(state, tag, "", columns[-1] if missing == 1 else {"colspan": str(missing)})
    state.push("tr_close", "tr", -1)
