"""AutoModerator rules: read a config, judge an item, and say what to do. Nothing here does I/O.

    rules = load(yaml_text)    # slow for a big config: run it in a thread, and keep the result
    facts = Facts(item=Item(...), author=Author(...), community=Community(...), parent=...)
    outcome = evaluate(rules, facts, acted=hashes)    # in a thread: up to ITEM_SECONDS of CPU

- `load` never raises. `rules.rejected` and `rules.warnings` hold a `line` and a `reason` each.
- `rules.needs` names the costly facts that some rule reads (see `Need`); the others may keep their defaults.
- The `Outcome` is final: exemptions, order, placeholders and "only if not set" are already applied.
- Store `outcome.acted` with the item, in the transaction that applies the outcome, and pass all that is stored
  as `acted` next time. Then a rule comments, messages or reports once per item.
- Evaluate on a new item, an edit and a new report. To try rules without acting, show the outcome and drop it.

A `RuleSet` is never changed after `load`, so threads may share it.
"""

from hubbub.features.automod.engine import ITEM_SECONDS, evaluate
from hubbub.features.automod.facts import Author, Community, Facts, Flair, Item, Need
from hubbub.features.automod.loader import MAX_CONFIG_BYTES, Remark, RuleSet, load
from hubbub.features.automod.outcome import Changes, Message, Outcome, Reply, RuleRef
from hubbub.features.automod.standards import STANDARDS

__all__ = [
    "ITEM_SECONDS",
    "MAX_CONFIG_BYTES",
    "STANDARDS",
    "Author",
    "Changes",
    "Community",
    "Facts",
    "Flair",
    "Item",
    "Message",
    "Need",
    "Outcome",
    "Remark",
    "Reply",
    "RuleRef",
    "RuleSet",
    "evaluate",
    "load",
]
