"""Compiling a check's options into one pattern, at a bounded cost.

Moderators write Python 2's `re` dialect. The `regex` module reads more than that, including recursion, and
it unrolls repeats as it compiles: `((a{999}){999}){999}` would take all memory before any time-out applied.
So each pattern is read token by token first, held to the old dialect, and weighed.
"""

import re
import unicodedata
from collections.abc import Iterable

import regex

# How the options sit in the pattern, by match method. An edge of a word fails only between two word characters.
METHODS = {
    "includes-word": r"(?!(?<=\w)\w){}(?!(?<=\w)\w)",
    "includes": "{}",
    "full-exact": "^{}$",
    "full-text": r"^\W*{}\W*$",
    "starts-with": "^{}",
    "ends-with": "{}$",
}
DOMAIN_METHOD = r"(?:^|\.){}$"

# In tokens added by unrolling repeats; each takes about 200 bytes.
MAX_UNROLLED_PER_CHECK = 20_000
MAX_UNROLLED_PER_CONFIG = 200_000
# More than a config can hold, unless aliases repeat it.
MAX_CHARACTERS_PER_CONFIG = 1_000_000
LARGEST_KEPT = 300
MAX_GROUP_DEPTH = 40
# `regex` prepares a run of plain characters in cubic time, which no time-out interrupts: 2,000 take two
# seconds. Something that always matches, and is not optimised away, cuts longer runs.
MAX_RUN = 80
_RUN_BREAK = r"(?:\b|\B)"

_TOKEN = re.compile(
    r"(?P<comment>\(\?#[^)]*+\))"
    r"|\(\?(?P<flags>[imsuL]+)\)"
    r"|(?P<backreference>\(\?P=\w+\))"
    r"|(?P<open>\((?:\?(?:[=!>]|<[=!]|P?<\w+>|\(\w+\)|[imsu]*+(?:-[ims]+)?:)|(?!\?)))"
    r"|(?P<unsupported>\(\?)"
    r"|(?P<close>\))"
    r"|(?P<repeat>(?:[*?+]|\{(?=[0-9,])(?P<least>[0-9]{0,20}+)(?:,[0-9]{0,20}+)?\})[?+]?)"
    r"|(?P<set>\[\^?+\]?+(?:\\.|[^\]\\])*+\])"
    r"|\\(?:[pPN]\{[\w ^=&-]*+\}|[pP]\w|x\w{2}|u\w{4}|U\w{8}|[0-9]{1,3}|.)|.",
    re.DOTALL,
)
_ESCAPE_OR_BRACKET = re.compile(r"\\.|\[", re.DOTALL)
# Python 2 read these escapes as the bare letter; `regex` refuses some and gives others a meaning.
_PLAIN_LETTER_ESCAPES = frozenset(f"\\{letter}" for letter in "ceghijklmoqyzCEFGHIJKLMOQRTVXY")
_REWRITES = {escape: escape[1] for escape in _PLAIN_LETTER_ESCAPES} | {"[": r"\[", "{": r"\{"}
_FLAGS = {"i": regex.IGNORECASE, "m": regex.MULTILINE}
_HANGUL = re.compile("[가-힣]")


class PatternError(Exception):
    pass


class Compiler:
    """Compiles the patterns of one config, and keeps count of what they cost together."""

    def __init__(self) -> None:
        self._characters = 0
        self._unrolled = 0

    def compile(
        self, options: list[str], method: str, *, is_regex: bool, match_case: bool
    ) -> regex.Pattern[str]:
        self._characters += sum(map(len, options)) + len(options)
        if self._characters > MAX_CHARACTERS_PER_CONFIG:
            raise PatternError(f"the config's options pass {MAX_CHARACTERS_PER_CONFIG:,} characters in all")
        flags = regex.VERSION0 | regex.DOTALL | (0 if match_case else regex.IGNORECASE)
        body = f"({'|'.join(options if is_regex else map(_literal, _spellings(options)))})"
        unrolled = 0
        if is_regex:
            body, inline_flags, unrolled = _translate(body)
            flags |= inline_flags
            if self._unrolled + unrolled > MAX_UNROLLED_PER_CONFIG:
                raise PatternError("the config's counted repeats, such as {100}, are too large in all")
            self._unrolled += unrolled
        # A config is loaded again after each small edit. The library keeps 500 patterns, whatever their size.
        is_small = len(body) + unrolled <= LARGEST_KEPT
        try:
            return regex.compile(method.format(body), flags, cache_pattern=is_small)
        except (regex.error, ValueError, OverflowError) as error:
            raise PatternError(str(getattr(error, "msg", error))) from None


def _spellings(options: list[str]) -> Iterable[str]:
    """Each option as written, and with its accents composed and decomposed, since keyboards differ."""
    spellings: dict[str, None] = {}
    for option in options:
        spellings[option] = None
        # Normalising a long row of accents takes quadratic time, and keyboards agree on Hangul.
        if len(option) <= MAX_RUN and not _HANGUL.search(option):
            spellings[unicodedata.normalize("NFC", option)] = None
            spellings[unicodedata.normalize("NFD", option)] = None
    return spellings


def _literal(option: str) -> str:
    return _RUN_BREAK.join(re.escape(option[at : at + MAX_RUN]) for at in range(0, len(option), MAX_RUN))


def _break_runs(tokens: Iterable[tuple[str | None, str]]) -> str:
    parts: list[str] = []
    run = 0
    runs_at_open = [0]
    for kind, text in tokens:
        if kind == "close":
            run = max(run, runs_at_open.pop())
        elif text == "|":
            run = runs_at_open[-1]
        elif kind != "repeat":
            if run >= MAX_RUN:
                parts.append(_RUN_BREAK)
                run = 0
            if kind == "open":
                runs_at_open.append(run)
            else:
                run += 1
        parts.append(text)
    return "".join(parts)


def _translate(pattern: str) -> tuple[str, int, int]:
    """The pattern for `regex`, the flags lifted out of it, and how many tokens unrolling will add."""
    parts: list[tuple[str | None, str]] = []
    flags = unrolled = 0
    weights = [0]  # of each open group
    last = 0  # the weight of what a repeat would apply to
    for token in _TOKEN.finditer(pattern):
        text, kind = token[0], token.lastgroup
        if kind == "unsupported":
            raise PatternError(
                "it has a (? construct that is unclosed or not supported, such as (?x) or (?R)"
            )
        if text == "[":
            raise PatternError("unterminated character set")
        if kind in ("comment", "flags"):
            for letter in token["flags"] or "":
                flags |= _FLAGS.get(letter, 0)
            continue
        if kind == "open":
            weights.append(1)
            last = 0
            if len(weights) > MAX_GROUP_DEPTH:
                raise PatternError(f"groups are nested more than {MAX_GROUP_DEPTH} deep")
        elif kind == "repeat":
            added = last * _least_repeats(token, last)
            weights[-1] += added
            unrolled += added
            last = 0
            if unrolled > MAX_UNROLLED_PER_CHECK:
                raise PatternError("its nested or counted repeats are too large")
        else:
            if kind == "close" and len(weights) == 1:
                raise PatternError("unbalanced parenthesis")
            last = weights.pop() if kind == "close" else len(text)
            weights[-1] += last
        parts.append((kind, _rewrite_set(text) if kind == "set" else _REWRITES.get(text, text)))
    return _break_runs(parts), flags, unrolled


def _least_repeats(token: re.Match[str], weight: int) -> int:
    if not weight:
        raise PatternError("nothing to repeat")
    return 1 if token[0].startswith("+") else int(token["least"] or 0)


def _rewrite_set(text: str) -> str:
    return "[" + _ESCAPE_OR_BRACKET.sub(lambda found: _REWRITES.get(found[0], found[0]), text[1:])
