"""Running a rule set on one item."""

from collections.abc import Container

from msgspec import structs

from hubbub.features.automod.acting import act, record_verdict
from hubbub.features.automod.facts import Facts, Item
from hubbub.features.automod.loader import RuleSet
from hubbub.features.automod.outcome import Outcome
from hubbub.features.automod.placeholders import Filler, Matches
from hubbub.features.automod.rules import Rule
from hubbub.features.automod.searches import Budget

# Of processor time, so that a busy machine does not make sound rules time out and hold items.
ITEM_SECONDS = 1.0


def evaluate(
    ruleset: RuleSet, facts: Facts, *, acted: Container[str] = (), seconds: float = ITEM_SECONDS
) -> Outcome:
    """Say what the rules do to an item. `acted` holds every `Outcome.acted` hash from its earlier runs."""
    outcome = Outcome()
    if facts.item.is_removed or facts.author.is_automod:
        return outcome
    if facts.item.kind == "comment" and facts.parent is None and "parent" in ruleset.needs:
        raise ValueError("these rules need the post that the comment is on, as Facts.parent")
    budget = Budget(seconds)
    facts = structs.replace(
        facts, item=_with_unix_lines(facts.item), parent=facts.parent and _with_unix_lines(facts.parent)
    )
    rules = [rule for rule in ruleset.rules if _applies(rule, facts)]

    for rule in (rule for rule in rules if rule.removes):
        if (matches := _try(rule, facts, budget, outcome)) is not None:
            # Having spoken before excuses a rule from speaking again, never from removing.
            if rule.ref.hash in acted:
                record_verdict(rule.effects, outcome.item, Filler(facts, matches))
            else:
                _act(rule, facts, matches, outcome)
            return outcome
    if outcome.timed_out:
        outcome.item.verdict = "filter"
        outcome.item.reason = f"The rule at line {outcome.timed_out[0].line} ran out of time"
        return outcome

    for rule in rules:
        if rule.removes or rule.ref.hash in acted or rule.ref.hash in outcome.acted:
            continue
        if (matches := _try(rule, facts, budget, outcome)) is not None:
            facts = _act(rule, facts, matches, outcome)
    return outcome


def _with_unix_lines(item: Item) -> Item:
    """Browsers send CRLF, and patterns are written for LF."""
    return structs.replace(item, body=item.body.replace("\r\n", "\n"))


def _applies(rule: Rule, facts: Facts) -> bool:
    exempt = (rule.moderators_exempt and facts.author.is_moderator) or (
        facts.item.is_approved and rule.removes
    )
    return not exempt and rule.applies_to(facts.item)


def _act(rule: Rule, facts: Facts, matches: Matches, outcome: Outcome) -> Facts:
    if rule.acts_once:
        outcome.acted.append(rule.ref.hash)
    return act(rule, facts, matches, outcome)


def _try(rule: Rule, facts: Facts, budget: Budget, outcome: Outcome) -> Matches | None:
    try:
        matches = _match(rule, facts, budget)
    except TimeoutError:
        outcome.timed_out.append(rule.ref)
        return None
    if matches is not None:
        outcome.matched.append(rule.ref)
    return matches


def _match(rule: Rule, facts: Facts, budget: Budget) -> Matches | None:
    """What the item's own searches found, or None if any check fails. A failure outranks a time-out."""
    # Plain loops, since this runs for each rule on each item, and comprehensions would cost as much as a search.
    views = []
    for group in rule.groups:
        view = group.view(facts)
        for condition in group.conditions:
            if not condition(view):
                return None
        views.append((group, view))
    matches: Matches = {}
    timed_out = False
    # The author's short fields go before the item's long ones.
    for group, view in reversed(views):
        has_text = not group.searches
        for search in group.searches:
            texts = search.texts(view)
            has_text = has_text or bool(texts)
            try:
                found = search.find(texts, budget)
            except (TimeoutError, MemoryError):
                timed_out = True
                continue
            if (found is None) != search.negated:
                return None
            if found and group is rule.groups[0]:
                matches.setdefault(search.name, found)
        if not has_text:
            return None
    if timed_out:
        raise TimeoutError
    return matches
