"""The checks that one group of a rule makes on an item, its author or its community."""

from collections.abc import Callable
from functools import lru_cache

import regex
from msgspec import Struct, structs

from hubbub.features.automod.draft import Draft
from hubbub.features.automod.facts import Facts
from hubbub.features.automod.fields import AUTHOR, ITEM, POLLS, Scope, State, has_body
from hubbub.features.automod.searches import Search, read_search
from hubbub.features.automod.source import Entry
from hubbub.features.automod.thresholds import take_thresholds

Condition = Callable[[Facts], bool]

_REMEMBERED_BODIES = 16
_FIRST_WORD_CHARACTER = regex.compile(r"\w")
_LAST_WORD_CHARACTER = regex.compile(r"\w", regex.REVERSE)


class Group(Struct, frozen=True):
    conditions: list[Condition]
    searches: list[Search]
    on_parent: bool = False
    ignores_quotes: bool = False

    def view(self, facts: Facts) -> Facts:
        """The facts with the item that this group looks at."""
        item = facts.parent if self.on_parent and facts.parent else facts.item
        if self.ignores_quotes:
            item = structs.replace(item, body=_without_quotes(item.body))
        return facts if item is facts.item else structs.replace(facts, item=item)


def read_group(keys: dict[str, Entry], scope: Scope, draft: Draft, *, on_parent: bool = False) -> Group:
    """Read keys from which the actions have been taken. Any key left over is a search, or an error."""
    conditions: list[Condition] = []
    ignores_quotes = False
    if scope is AUTHOR:
        conditions += take_thresholds(keys, draft)
    if scope is ITEM:
        conditions += _take_item_conditions(keys, draft, on_parent)
        ignores_quotes = "ignore_blockquotes" in keys and keys.pop("ignore_blockquotes").boolean()
    for name, state in scope.states.items():
        if entry := keys.pop(name, None):
            draft.restrict(entry, state.only, on_parent=on_parent)
            conditions.append(_read_state(entry, state, draft))
    searches = [read_search(entry, scope, draft, on_parent=on_parent) for entry in keys.values()]
    return Group(conditions, searches, on_parent, ignores_quotes)


def _read_state(entry: Entry, state: State, draft: Draft) -> Condition:
    wanted = entry.boolean()
    if state.need:
        draft.needs.add(state.need)
    if state.lacks and wanted:
        draft.never_matches(entry, state.lacks)
    return lambda facts: state.read(facts) == wanted


def _take_item_conditions(keys: dict[str, Entry], draft: Draft, on_parent: bool) -> list[Condition]:
    conditions: list[Condition] = []
    if entry := keys.pop("reports", None):
        least = entry.integer()
        draft.needs.add("reports")
        conditions.append(lambda facts: facts.item.reports >= least)
    if entry := keys.pop("body_longer_than", None):
        floor = entry.integer()
        conditions.append(lambda facts: not has_body(facts.item) or _length(facts.item.body) > floor)
    if entry := keys.pop("body_shorter_than", None):
        ceiling = entry.integer()
        conditions.append(lambda facts: not has_body(facts.item) or _length(facts.item.body) < ceiling)
    for key, feature in (("poll_option_count", POLLS), ("discussion_type", "chat posts")):
        if entry := keys.pop(key, None):
            draft.restrict(entry, "post", on_parent=on_parent)
            # `discussion_type: null` asks for an ordinary post, which all are.
            if key == "poll_option_count" or entry.word() not in ("", "null"):
                draft.never_matches(entry, feature)
            conditions.append(lambda _: True)
    return conditions


# Many rules ask these of the same body, and with a hostile one each answer takes a millisecond.
@lru_cache(maxsize=_REMEMBERED_BODIES)
def _without_quotes(body: str) -> str:
    lines = (line for line in body.splitlines() if line.strip() and not line.lstrip().startswith(">"))
    # A link post's body that is all quotes is still a body, so it must not become empty.
    return "\n".join(lines) or (" " if body else "")


@lru_cache(maxsize=_REMEMBERED_BODIES)
def _length(body: str) -> int:
    first = _FIRST_WORD_CHARACTER.search(body)
    last = first and _LAST_WORD_CHARACTER.search(body)
    return last.end() - first.start() if first and last else 0
