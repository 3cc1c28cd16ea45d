"""What is learnt about a rule while its keys are read."""

from hubbub.features.automod.facts import Need
from hubbub.features.automod.fields import Only
from hubbub.features.automod.patterns import Compiler
from hubbub.features.automod.source import Entry, RuleError


class Draft:
    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler
        self.needs: set[Need] = set()
        self.warnings: list[RuleError] = []
        self.can_match = True
        self.only: Only = None

    def restrict(self, entry: Entry, only: Only, *, on_parent: bool = False) -> None:
        """Note that a key exists only on posts, or only on comments."""
        subject = "post" if on_parent else self.only
        if only and subject and only != subject:
            raise entry.error(f"applies only to {only}s, but here it would apply to {subject}s")
        if not on_parent:
            self.only = subject or only

    def warn(self, entry: Entry, problem: str) -> None:
        self.warnings.append(entry.error(problem))

    def never_matches(self, entry: Entry, feature: str) -> None:
        self.can_match = False
        self.warn(entry, f"makes the rule never match: Hubbub has no {feature}")
