"""Adding what a matching rule does to the outcome."""

import re
from collections.abc import Mapping

from msgspec import structs

from hubbub.features.automod.effects import REMOVALS, Effects, SetFlair
from hubbub.features.automod.facts import Facts, Flair, Item
from hubbub.features.automod.outcome import Changes, Message, Outcome, Reply
from hubbub.features.automod.placeholders import Filler, Matches
from hubbub.features.automod.rules import Rule

MAX_BODY = 10_000
MAX_SUBJECT = 100
MAX_REASON = 300
MAX_FLAIR_TEXT = 64
MAX_FLAIR_CLASSES = 10
MAX_FLAIR_CLASS_TEXT = 100
# Of each of replies, messages, modmail and reports, so that a config cannot multiply one post into thousands.
MAX_NOTICES = 20
BOT_NOTICE = (
    "\n\n*A rule of this community wrote this automatically. Ask its moderators if you have questions.*"
)

_NOT_IN_CLASSES = re.compile(r"[^\w\s-]")


def act(rule: Rule, facts: Facts, matches: Matches, outcome: Outcome) -> Facts:
    """Record the rule's actions, and return the facts as later rules see them."""
    filler = Filler(facts, matches)
    item = _change(rule, rule.effects, facts.item, outcome.item, filler)
    parent, author = facts.parent, facts.author
    if rule.parent_effects and parent:
        parent = _change(rule, rule.parent_effects, parent, outcome.parent, filler)
    if flair := _new_flair(rule.author_flair, author.flair, facts.community.user_flair_templates, filler):
        outcome.author_flair = flair
        author = structs.replace(author, flair=flair)
    _notify(rule, outcome, filler)
    return structs.replace(facts, item=item, parent=parent, author=author)


def record_verdict(effects: Effects, changes: Changes, filler: Filler) -> None:
    if effects.action and effects.action != "report":
        changes.verdict, changes.reason = effects.action, _line(filler.fill(effects.reason, MAX_REASON))


def _change(rule: Rule, effects: Effects, item: Item, changes: Changes, filler: Filler) -> Item:
    if effects.action in REMOVALS and not (item.is_removed or item.is_approved):
        record_verdict(effects, changes, filler)
        item = structs.replace(item, is_removed=True)
    elif effects.action == "approve" and _can_approve(rule, effects, item, filler.facts):
        record_verdict(effects, changes, filler)
        item = structs.replace(item, is_caught_as_spam=False, reports=0)
    elif effects.action == "report" and not item.is_removed and len(changes.reports) < MAX_NOTICES:
        changes.reports.append(_line(filler.fill(effects.reason, MAX_REASON)))

    for name, value in effects.settings.items():
        setattr(changes, name, value)
    if effects.suggested_sort is not None and not item.has_suggested_sort:
        changes.suggested_sort = effects.suggested_sort or None
        item = structs.replace(item, has_suggested_sort=True)
    if flair := _new_flair(
        effects.set_flair, item.flair, filler.facts.community.post_flair_templates, filler
    ):
        changes.flair = flair
        item = structs.replace(item, flair=flair)
    return item


def _can_approve(rule: Rule, effects: Effects, item: Item, facts: Facts) -> bool:
    if item.is_removed or (facts.author.is_suspended and not rule.checks_author_name):
        return False
    return item.is_caught_as_spam or (effects.checks_reports and item.reports > 0)


def _new_flair(
    setter: SetFlair | None, old: Flair, templates: Mapping[str, Flair], filler: Filler
) -> Flair | None:
    if setter is None or (old != Flair() and not setter.overwrite):
        return None
    wanted = setter.flair
    template = templates.get(wanted.template_id)
    if wanted.template_id and not (template or wanted.text or wanted.css_class):
        return None
    text = _line(filler.fill(wanted.text, MAX_FLAIR_TEXT))
    classes = _NOT_IN_CLASSES.sub("", filler.fill(wanted.css_class, MAX_FLAIR_CLASS_TEXT)).split()
    css_class = " ".join(classes[:MAX_FLAIR_CLASSES])
    new = Flair(text, css_class)
    if template:
        new = Flair(text or template.text, css_class or template.css_class, wanted.template_id)
    return None if new == old else new


def _notify(rule: Rule, outcome: Outcome, filler: Filler) -> None:
    notices, facts = rule.notices, filler.facts
    if (reply := notices.reply) and len(outcome.replies) < MAX_NOTICES:
        body = _body(reply.body, BOT_NOTICE, filler)
        unquoted = _body(reply.body, BOT_NOTICE, structs.replace(filler, may_quote=False))
        outcome.replies.append(
            Reply(body, reply.pinned and facts.item.kind != "comment", reply.locked, unquoted)
        )
    if notices.message and not facts.author.is_deleted and len(outcome.messages) < MAX_NOTICES:
        outcome.messages.append(_message(notices.message, BOT_NOTICE, filler))
    if notices.modmail and len(outcome.modmail) < MAX_NOTICES:
        outcome.modmail.append(_message(notices.modmail, "", filler))


def _message(template: Message, footer: str, filler: Filler) -> Message:
    body = template.body if "{{permalink}}" in template.body else "{{permalink}}\n\n" + template.body
    return Message(_line(filler.fill(template.subject, MAX_SUBJECT)), _body(body, footer, filler))


def _body(template: str, footer: str, filler: Filler) -> str:
    return filler.fill(template, MAX_BODY - len(footer)) + footer


def _line(text: str) -> str:
    return " ".join(text.split())
