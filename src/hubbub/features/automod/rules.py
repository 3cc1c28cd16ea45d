"""One rule, read from its keys."""

import hashlib
import json
from collections.abc import Callable

from msgspec import Struct, structs

from hubbub.features.automod.checks import Group, read_group
from hubbub.features.automod.draft import Draft
from hubbub.features.automod.effects import (
    REMOVALS,
    Effects,
    Notices,
    SetFlair,
    take_effects,
    take_flair,
    take_notices,
)
from hubbub.features.automod.facts import Item
from hubbub.features.automod.fields import AUTHOR, COMMUNITY, CROSSPOSTS, EMBEDS, ITEM, POLLS, Only
from hubbub.features.automod.outcome import RuleRef
from hubbub.features.automod.placeholders import placeholder_names
from hubbub.features.automod.source import Entry, RuleError
from hubbub.features.automod.standards import Standards

_HASH_BYTES = 12
_TYPES: dict[str, Callable[[Item], bool]] = {
    "any": lambda _: True,
    "comment": lambda item: item.kind == "comment",
    "submission": lambda item: item.kind != "comment",
    "text submission": lambda item: item.kind == "text",
    "link submission": lambda item: item.kind not in ("comment", "text"),
    "gallery submission": lambda item: item.image_count > 1,
}
_LACKING_TYPES = {"crosspost submission": CROSSPOSTS, "poll submission": POLLS}
_TYPE_FOR_ONLY: dict[Only, str] = {None: "any", "post": "submission", "comment": "comment"}


class Rule(Struct, frozen=True, kw_only=True):
    ref: RuleRef
    priority: int
    applies_to: Callable[[Item], bool]
    moderators_exempt: bool
    # The item's own group is first; it alone supplies `{{match}}`.
    groups: list[Group]
    checks_author_name: bool
    effects: Effects
    parent_effects: Effects | None
    author_flair: SetFlair | None
    notices: Notices
    acts_once: bool

    @property
    def removes(self) -> bool:
        return self.effects.action in REMOVALS

    def template_ids(self) -> set[str]:
        setters = (
            self.effects.set_flair,
            self.author_flair,
            self.parent_effects and self.parent_effects.set_flair,
        )
        return {setter.flair.template_id for setter in setters if setter} - {""}


def read_rule(source: Entry, draft: Draft, standards: Standards) -> Rule:
    keys = source.mapping()
    keys = _take_standard(keys, standards) | keys
    item_type = _take_type(keys, draft)
    priority = keys.pop("priority").integer() if "priority" in keys else 0
    exempt = keys.pop("moderators_exempt").boolean() if "moderators_exempt" in keys else None
    notices, effects = take_notices(keys), take_effects(keys, draft)

    author_keys = _take_author(keys)
    author_flair = take_flair(author_keys, draft)
    author = read_group(author_keys, AUTHOR, draft)
    groups = [author, *_take_other_groups(keys, draft)]
    parent_effects = None
    if parent := keys.pop("parent_submission", None):
        draft.restrict(parent, "comment")
        draft.needs.add("parent")
        parent_keys = parent.mapping()
        parent_effects = take_effects(parent_keys, draft, on_parent=True)
        groups.append(read_group(parent_keys, ITEM, draft, on_parent=True))
    groups = [
        read_group(keys, ITEM, draft),
        *(group for group in groups if group.conditions or group.searches),
    ]

    if (
        item_type == "any"
        and draft.can_match
        and not any(group.conditions or group.searches for group in groups)
    ):
        raise RuleError(source.line, "the rule has no check; to act on everything, give it a type")
    if not (
        author_flair or any(part.does_something() for part in (effects, parent_effects, notices) if part)
    ):
        raise RuleError(source.line, "the rule has no action")

    canonical = json.dumps(source.plain(), sort_keys=True)
    _note_placeholders(source, canonical, draft)
    if item_type == "any":
        item_type = _TYPE_FOR_ONLY[draft.only]
    reports = any(part.action == "report" for part in (effects, parent_effects) if part)
    return Rule(
        ref=RuleRef(source.line, hashlib.blake2b(canonical.encode(), digest_size=_HASH_BYTES).hexdigest()),
        priority=priority,
        applies_to=_TYPES[item_type] if draft.can_match else lambda _: False,
        moderators_exempt=effects.action in (*REMOVALS, "report") if exempt is None else exempt,
        groups=groups,
        checks_author_name=any(
            AUTHOR.fields["name"] in search.fields and not search.negated for search in author.searches
        ),
        effects=effects,
        parent_effects=parent_effects,
        author_flair=author_flair,
        notices=notices,
        acts_once=reports or notices.does_something(),
    )


def _take_standard(keys: dict[str, Entry], standards: Standards) -> dict[str, Entry]:
    entry = keys.pop("standard", None)
    if entry is None:
        return {}
    if entry.word() not in standards:
        raise entry.error(f"must be one of: {', '.join(standards)}")
    key, options = standards[entry.word()]
    return {key: Entry(key, entry.line, [Entry(key, entry.line, option) for option in options])}


def _take_type(keys: dict[str, Entry], draft: Draft) -> str:
    entry = keys.pop("type", None)
    if entry is None or (name := entry.word()) == "any":
        return "any"
    if name in _LACKING_TYPES:
        draft.never_matches(entry, _LACKING_TYPES[name])
    elif name not in _TYPES:
        raise entry.error(f"must be one of: {', '.join(_TYPES)}")
    draft.restrict(entry, "comment" if name == "comment" else "post")
    return name


def _take_author(keys: dict[str, Entry]) -> dict[str, Entry]:
    """The author's keys. A name or a list of names after `author` or `~author` is a check on the name."""
    author = (
        keys.pop("author").mapping() if "author" in keys and isinstance(keys["author"].value, dict) else {}
    )
    for key, check in (("author", "name"), ("~author", "~name")):
        if entry := keys.pop(key, None):
            author[key] = structs.replace(entry, key=check)
    return author


def _take_other_groups(keys: dict[str, Entry], draft: Draft) -> list[Group]:
    for key in ("crosspost_author", "crosspost_subreddit"):
        if entry := keys.pop(key, None):
            draft.never_matches(entry, CROSSPOSTS)
    community = keys.pop("subreddit", None)
    return [read_group(community.mapping(), COMMUNITY, draft)] if community else []


def _note_placeholders(source: Entry, text: str, draft: Draft) -> None:
    names = placeholder_names(text)
    if "title" in names and draft.only != "post":
        draft.needs.add("parent")
    if any(name in ITEM.fields and ITEM.fields[name].lacks == EMBEDS for name in names):
        draft.never_matches(source, f"{EMBEDS} for its placeholders")
