"""The AutoModerator editor: reading, saving and trying a community's config."""

import asyncio
import time
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict, replace

from hubbub.core import text
from hubbub.core.errors import Conflict, Invalid, NotFound
from hubbub.features import automod
from hubbub.features.access.queries import community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.cards.models import Card
from hubbub.features.communities import flair
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.features.membership.settings import record_edit
from hubbub.features.moderation import facts, rulesets, subjects
from hubbub.features.moderation.subjects import Subject
from hubbub.features.sitewide import store as sitewide
from hubbub.features.things import store as things
from hubbub.features.things.models import Post
from hubbub.infra.stores import Stores

TRIED_OF_EACH_KIND = 50
TRIAL_SECONDS = 3.0
EXCERPT = 120


class Reading(Struct):
    """What came of loading a config."""

    yaml: str
    loaded: int
    rejected: Sequence[automod.Remark]
    warnings: Sequence[automod.Remark]


class Saved(Struct):
    version: int
    author: str | None
    created_at: datetime


class Config(Reading):
    version: int  # 0 if none was ever saved.
    versions: list[Saved]


class Hit(Struct):
    id: str
    permalink: str
    excerpt: str
    lines: list[int]  # Where the rules that matched begin.
    actions: list[str]


class Trial(Reading):
    tried: int
    matches: list[Hit]


async def read_config(stores: Stores, viewer: Viewer, name: str, version: int | None = None) -> Config:
    """The latest version, or an earlier one."""
    community = await community_to_moderate(stores, viewer, name)
    known = await rulesets.versions(stores.db, community.id)
    if version is None:
        version = known[0].version if known else 0
    elif all(each.version != version for each in known):
        raise NotFound("version")
    _, reading = await _load(
        stores, community, await rulesets.text_of(stores.db, community.id, version) or ""
    )
    return await _config(stores, community, reading, version)


async def save_config(
    stores: Stores, viewer: Viewer, name: str, yaml: str, *, whole: bool = False, previous: int | None = None
) -> Config:
    """The sound rules come into force, even if others are rejected, unless it must load `whole`.

    `previous` is the version that was edited.
    """
    community = await community_to_moderate(stores, viewer, name)
    _, reading = await _load(stores, community, yaml)
    if whole and reading.rejected:
        first = reading.rejected[0]
        raise Invalid("yaml", f"Nothing was saved. Line {first.line}: {first.reason}")
    async with stores.db.transaction() as conn:
        await communities.locked(conn, community.id)
        version = next((each.version for each in await rulesets.versions(conn, community.id)), 0)
        if previous not in (None, version):
            raise Conflict("The config was changed after you read it. Read it again.", field="previous")
        if reading.yaml != (await rulesets.text_of(conn, community.id, version) or ""):
            version += 1
            await rulesets.add_version(conn, community.id, version, viewer.id, reading.yaml)
            await communities.update_attrs(
                conn, community.id, automod_version=version if reading.loaded else 0
            )
            await record_edit(conn, viewer, community, "edit_automod", f"Version {version}")
    return await _config(stores, community, reading, version)


async def try_config(stores: Stores, viewer: Viewer, name: str, yaml: str) -> Trial:
    """What the rules would do to the latest posts and comments, were they new. Nothing is changed."""
    community = await community_to_moderate(stores, viewer, name)
    rules, reading = await _load(stores, community, yaml)
    async with stores.db.connection() as conn:
        rows = await conn.fetch(
            """
            (SELECT id, 0::bigint FROM posts WHERE community_id = $1 ORDER BY id DESC LIMIT $2) UNION ALL
            (SELECT post_id, id FROM comments WHERE community_id = $1 ORDER BY id DESC LIMIT $2)
            """,
            community.id,
            TRIED_OF_EACH_KIND,
        )
        items = [t for t in (await things.load(conn, map(tuple, rows))).values() if t.state != "deleted"]
        recent = (await subjects.gather(conn, await sitewide.load(stores, conn), items))[::-1]
        described = await facts.describe(stores, conn, recent, rules.needs) if recent else []
    async with stores.part(_one_at_a_time):
        outcomes = await asyncio.to_thread(_judge, rules, described)
    hits = [_hit(s, o) for s, o in zip(recent, outcomes, strict=False) if o.matched or o.timed_out]
    return Trial(**asdict(reading), tried=len(outcomes), matches=hits)


def _one_at_a_time(_: Stores) -> asyncio.Lock:
    """Loading and trying rules is heavy, and must not take every thread of a web process."""
    return asyncio.Lock()


async def _load(stores: Stores, community: Community, typed: str) -> tuple[automod.RuleSet, Reading]:
    yaml = text.block("yaml", typed, most=len(typed))
    if len(yaml.encode()) > automod.MAX_CONFIG_BYTES:
        raise Invalid(
            "yaml", f"The config is larger than the limit of {automod.MAX_CONFIG_BYTES // 1024} kB."
        )
    async with stores.part(_one_at_a_time):
        rules = await asyncio.to_thread(automod.load, yaml)
    templates = [*await flair.templates(stores.db, community.id, "post")]
    templates += await flair.templates(stores.db, community.id, "user")
    unknown = [
        automod.Remark(rule.ref.line, f"no flair here has the id {template_id}; give it to one under Flair")
        for rule in rules.rules
        for template_id in sorted({*rule.template_ids()} - {template.id for template in templates})
    ]
    return rules, Reading(yaml, len(rules.rules), rules.rejected, sorted([*rules.warnings, *unknown]))


async def _config(stores: Stores, community: Community, reading: Reading, version: int) -> Config:
    known = await rulesets.versions(stores.db, community.id)
    people = await accounts.by_ids(stores.db, {each.author_id for each in known})
    names = {id_: account.name for id_, account in people.items()}
    saved = [Saved(each.version, names.get(each.author_id), each.created_at) for each in known]
    return Config(**asdict(reading), version=version, versions=saved)


def _judge(rules: automod.RuleSet, described: Sequence[automod.Facts]) -> list[automod.Outcome]:
    ends, outcomes = time.thread_time() + TRIAL_SECONDS, []
    for each in described:
        as_new = replace(each, item=replace(each.item, is_removed=False, is_approved=False))
        outcomes.append(automod.evaluate(rules, as_new))
        if time.thread_time() > ends:
            break
    return outcomes


def _hit(subject: Subject, outcome: automod.Outcome) -> Hit:
    thing = subject.thing
    actions = [*_actions(outcome.item), *(f"{action}, on the post" for action in _actions(outcome.parent))]
    others = {
        "comment": outcome.replies,
        "message": outcome.messages,
        "modmail": outcome.modmail,
        "set user flair": outcome.author_flair,
        "run out of time": outcome.timed_out,
    }
    return Hit(
        thing.ref.public_id,
        Card(thing, subject.community, None, {}).permalink,
        (thing.title if isinstance(thing, Post) else subject.body)[:EXCERPT],
        sorted(rule.line for rule in (*outcome.matched, *outcome.timed_out)),
        actions + [action for action, wanted in others.items() if wanted],
    )


def _actions(wanted: automod.Changes) -> list[str]:
    settings = ("flair", "locked", "pinned", "nsfw", "spoiler", "suggested_sort")
    return [
        *([wanted.verdict] if wanted.verdict else []),
        *(["report"] if wanted.reports else []),
        *(f"set {name.replace('_', ' ')}" for name in settings if getattr(wanted, name) is not None),
    ]
