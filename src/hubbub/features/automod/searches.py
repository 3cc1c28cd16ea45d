"""Search checks, such as `~title+body#two (regex, includes)`."""

import re
import time

import regex
from msgspec import Struct

from hubbub.features.automod.draft import Draft
from hubbub.features.automod.facts import Facts
from hubbub.features.automod.fields import POLLS, Field, Scope
from hubbub.features.automod.patterns import METHODS, PatternError
from hubbub.features.automod.source import Entry, quoted

SEARCH_SECONDS = 0.25
# A search keeps the GIL this long before it starts again without it. Getting the GIL back from a busy
# thread takes 5 ms, which is hundreds of times what a usual search costs.
QUICK_SECONDS = 0.005

_KEY = re.compile(r"(?P<negated>~?)(?P<name>(?P<fields>[\w+]++)(?:#[^(]*+)?)(?:\((?P<modifiers>[^)]*+)\))?")


class Budget:
    """An item's processor time. That costs a system call to read, and cannot pass faster than the clock's."""

    def __init__(self, seconds: float) -> None:
        self._ample_until = time.monotonic() + seconds - SEARCH_SECONDS
        self._deadline = time.thread_time() + seconds

    def for_search(self) -> float:
        if time.monotonic() < self._ample_until:
            return SEARCH_SECONDS
        return min(SEARCH_SECONDS, self._deadline - time.thread_time())


class Search(Struct, frozen=True):
    name: str  # the key without `~` and modifiers, as `{{match-name}}` spells it
    fields: list[Field]
    negated: bool
    pattern: regex.Pattern[str]

    def texts(self, facts: Facts) -> list[str]:
        texts: list[str] = []
        for field in self.fields:
            if not (field.only and facts.item.kind == "comment"):
                texts += field.read(facts)
        return texts

    def find(self, texts: list[str], budget: Budget) -> regex.Match[str] | None:
        """The first match. Raises TimeoutError when this search, or the item, has used up its time."""
        for text in texts:
            seconds = budget.for_search()
            if seconds <= 0:
                raise TimeoutError
            try:
                match = self.pattern.search(text, timeout=min(seconds, QUICK_SECONDS), concurrent=False)
            except TimeoutError:
                match = self.pattern.search(text, timeout=seconds, concurrent=True)
            if match:
                return match
        return None


def read_search(entry: Entry, scope: Scope, draft: Draft, *, on_parent: bool) -> Search:
    key = _KEY.fullmatch("".join(entry.key.split()))
    names = list(dict.fromkeys(key["fields"].split("+"))) if key else []
    if key is None or any(name not in scope.fields for name in names):
        raise entry.error("is not a check or an action that can be used here")
    fields = [scope.fields[name] for name in names]
    if all(field.only for field in fields):
        draft.restrict(entry, "post", on_parent=on_parent)
    # Reddit skips a rule that needs embed data or a crosspost; a poll's options are merely absent.
    if all(field.lacks for field in fields) and not (key["negated"] and fields[0].lacks == POLLS):
        draft.never_matches(entry, fields[0].lacks)

    modifiers = [modifier for modifier in (key["modifiers"] or "").split(",") if modifier]
    for modifier in modifiers:
        if modifier not in (*METHODS, "regex", "case-sensitive"):
            raise entry.error(f"has the unknown modifier {quoted(modifier)}")
    default = fields[0].method if len(fields) == 1 else METHODS["includes-word"]
    method = next((METHODS[modifier] for modifier in modifiers if modifier in METHODS), default)

    options = entry.texts()
    if not options:
        raise entry.error("has nothing to search for, so it would match everything")
    if any("\b" in option for option in options):
        draft.warn(entry, r"has \b in double quotes, where it means a backspace; use single quotes")
    if "" in options and method not in (METHODS["full-exact"], METHODS["full-text"]):
        draft.warn(entry, "has an empty option, which matches nearly everything")
    try:
        pattern = draft.compiler.compile(
            options, method, is_regex="regex" in modifiers, match_case="case-sensitive" in modifiers
        )
    except PatternError as error:
        raise entry.error(f"has a pattern that cannot be used: {error}") from None
    return Search(key["name"], fields, bool(key["negated"]), pattern)
