"""Thresholds on an author's karma and age."""

import math
import operator
import re
from collections.abc import Callable

from hubbub.features.automod.draft import Draft
from hubbub.features.automod.facts import Author, Facts, Need
from hubbub.features.automod.fields import DAY_SECONDS
from hubbub.features.automod.source import Entry

LEAST_POST_KARMA = 0
LEAST_COMMENT_KARMA = -100

_THRESHOLD = re.compile(r"(?P<operator>[<>]|==?|) ?(?P<number>[-+]?[0-9]{1,15}) ?(?:(?P<unit>[a-z]+?)s?)?")
_OPERATORS = {"<": operator.lt, ">": operator.gt}
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_AGE_UNITS = {"minute": 60, "hour": 3600} | {unit: days * DAY_SECONDS for unit, days in _DAYS.items()}


def _post_karma(author: Author) -> int:
    return max(author.post_karma, LEAST_POST_KARMA)


def _comment_karma(author: Author) -> int:
    return max(author.comment_karma, LEAST_COMMENT_KARMA)


_MEASURES: dict[str, tuple[Callable[[Author], float], Need | None]] = {
    "account_age": (lambda author: author.age_seconds, None),
    "post_karma": (_post_karma, "karma"),
    "link_karma": (_post_karma, "karma"),
    "comment_karma": (_comment_karma, "karma"),
    "combined_karma": (lambda author: _post_karma(author) + _comment_karma(author), "karma"),
    "post_subreddit_karma": (lambda author: author.community_post_karma, "community_karma"),
    "comment_subreddit_karma": (lambda author: author.community_comment_karma, "community_karma"),
    "combined_subreddit_karma": (
        lambda author: author.community_post_karma + author.community_comment_karma,
        "community_karma",
    ),
}


def take_thresholds(keys: dict[str, Entry], draft: Draft) -> list[Callable[[Facts], bool]]:
    """Take the thresholds out of an author's keys, as one condition or none."""
    if quality := keys.get("contributor_quality"):
        raise quality.error("is not supported: Hubbub has no such score; use karma or account_age")
    satisfy_any = keys.pop("satisfy_any_threshold", None)
    combine = any if satisfy_any and satisfy_any.boolean() else all
    tests = [_read_threshold(keys.pop(key), draft) for key in _MEASURES if key in keys]
    if not tests:
        return []
    return [lambda facts: not facts.author.is_suspended and combine(test(facts.author) for test in tests)]


def _read_threshold(entry: Entry, draft: Draft) -> Callable[[Author], bool]:
    measure, need = _MEASURES[entry.key]
    if need:
        draft.needs.add(need)
    is_age = entry.key == "account_age"
    written = _THRESHOLD.fullmatch(entry.word())
    if written is None or (written["unit"] and not (is_age and written["unit"] in _AGE_UNITS)):
        example = "'> 3 days' (minutes to years)" if is_age else "'> 10'"
        raise entry.error(f"must be <, > or = and a whole number, in quotes, such as {example}")
    if not written["operator"]:
        draft.warn(entry, "has no < or >, so it must be exactly equal")
    compare = _OPERATORS.get(written["operator"], operator.eq)
    limit = int(written["number"]) * (_AGE_UNITS[written["unit"] or "day"] if is_age else 1)
    return lambda author: compare(math.inf if author.is_established else measure(author), limit)
