"""A config, read rule by rule."""

from msgspec import Struct

from hubbub.features.automod.draft import Draft
from hubbub.features.automod.facts import Need
from hubbub.features.automod.patterns import Compiler
from hubbub.features.automod.rules import Rule, read_rule
from hubbub.features.automod.source import RuleError, SectionReader, sections
from hubbub.features.automod.standards import STANDARDS, Standards

MAX_CONFIG_BYTES = 512 * 1024


class Remark(Struct, frozen=True, order=True):
    line: int  # counted from 1: where the fault is, or else where its rule starts
    reason: str


class RuleSet(Struct, frozen=True):
    rules: tuple[Rule, ...] = ()  # in the order they run
    rejected: tuple[Remark, ...] = ()
    warnings: tuple[Remark, ...] = ()
    needs: frozenset[Need] = frozenset()


def load(yaml_text: str, standards: Standards = STANDARDS) -> RuleSet:
    """Load every sound rule and reject the others whole. A config over the size limit loads nothing."""
    if len(yaml_text.encode(errors="replace")) > MAX_CONFIG_BYTES:
        return RuleSet(rejected=(Remark(1, f"the config is larger than {MAX_CONFIG_BYTES // 1024} kB"),))
    compiler = Compiler()
    rules: list[Rule] = []
    rejected: list[Remark] = []
    warnings: list[Remark] = []
    needs: set[Need] = set()
    for line, text in sections(yaml_text):
        draft = Draft(compiler)
        try:
            rule = _read_section(SectionReader(line, text), draft, standards)
        except RuleError as error:
            rejected.append(Remark(error.line, error.reason))
            continue
        warnings += sorted(Remark(warning.line, warning.reason) for warning in draft.warnings)
        if rule:
            rules.append(rule)
            needs |= draft.needs if draft.can_match else set()
    rules.sort(key=lambda rule: (not rule.removes, -rule.priority))
    return RuleSet(tuple(rules), tuple(rejected), tuple(warnings), frozenset(needs))


def _read_section(reader: SectionReader, draft: Draft, standards: Standards) -> Rule | None:
    source = reader.read()
    if source is None or not source.value:
        return None
    if not isinstance(source.value, dict):
        draft.warnings.append(
            RuleError(source.line, "this is not a rule of keys and values, so it is ignored")
        )
        return None
    for entry in reader.repeated:
        draft.warn(entry, "is repeated, and only its last value counts")
    return read_rule(source, draft, standards)
