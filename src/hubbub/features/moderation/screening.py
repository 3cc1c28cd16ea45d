"""The step between writing and publication. Nothing enters anyone else's list before it has passed here.

The `screening` queue gives each community's rules a few hundredths of a second a batch. What does not fit
goes to that community's backlog, which the `automod` queue works through a turn at a time. So a community
with slow rules, or a flood of posts that trip them, delays only itself.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

from hubbub.features import automod
from hubbub.features.communities.flair import Flair
from hubbub.features.moderation import facts, spam, subjects
from hubbub.features.moderation.enforcement import enforce
from hubbub.features.moderation.reports import REPORTED
from hubbub.features.moderation.rulesets import Loaded, RuleSets
from hubbub.features.moderation.subjects import Subject
from hubbub.features.sitewide import store as sitewide
from hubbub.features.things import changes
from hubbub.features.things import store as things
from hubbub.features.things.models import WRITTEN, Ref, Thing
from hubbub.infra.events import Batch, emit
from hubbub.infra.postgres import Connection, columns
from hubbub.infra.stores import Stores

PUT_OFF = "screening_put_off"  # (community id,): its backlog has items.

# Processor time for one community's rules in one batch, and in one turn at its backlog.
QUICK_SECONDS = 0.05
TURN_SECONDS = 0.25
TURN_ITEMS = 200
# A rule that acts costs several writes, so a turn also ends after this many matches.
TURN_MATCHES = 40
BACKLOG_THREADS = 4
NEW_ACCOUNT_HOLD = "The site is holding what new accounts write"


async def screen(batch: Batch) -> None:
    reported = {ref[1] or ref[0] for ref in batch.of(REPORTED)}
    found = await things.load(batch.conn, {(ref[0], ref[1]) for ref in batch.of(WRITTEN, REPORTED)})
    due = [thing for thing in found.values() if thing.screened < thing.revision or thing.id in reported]
    await _put_off(batch.conn, await _screen(batch, due, patiently=False))


async def work_off_backlogs(batch: Batch) -> None:
    """Gives each community one turn."""
    conn, refs = batch.conn, set()
    for community_id in {community_id for (community_id,) in batch.of(PUT_OFF)}:
        rows = await conn.fetch(
            """
            DELETE FROM screening_backlog WHERE community_id = $1 AND id = ANY (ARRAY(
                SELECT id FROM screening_backlog WHERE community_id = $1 ORDER BY id LIMIT $2
            )) RETURNING post_id, comment_id
            """,
            community_id,
            TURN_ITEMS,
        )
        refs |= {Ref(*row) for row in rows}
        if len(rows) == TURN_ITEMS:
            await emit(conn, PUT_OFF, [(community_id,)])
    await _put_off(conn, await _screen(batch, (await things.load(conn, refs)).values(), patiently=True))


async def _put_off(conn: Connection, items: Sequence[Thing]) -> None:
    if items:
        await conn.execute(
            """
            INSERT INTO screening_backlog (community_id, post_id, comment_id)
            SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bigint[])
            """,
            *columns((item.community_id, *item.ref) for item in items),
        )
        await emit(conn, PUT_OFF, {(item.community_id,) for item in items})


async def _screen(batch: Batch, items: Collection[Thing], *, patiently: bool) -> list[Thing]:
    """Returns the items that there was no time for."""
    stores, conn = batch.stores, batch.conn
    # An edit of a held or removed item stays a draft, so that bringing the item back does not publish it.
    passed = [t for t in items if t.state == "deleted" or (t.state != "visible" and t.draft is None)]
    site = await sitewide.load(stores, conn)
    visible = await subjects.gather(conn, site, [thing for thing in items if thing.state == "visible"])
    await spam.check(stores, conn, visible)
    outcomes = await _run_rules(batch, visible, patiently=patiently)
    left = [s.thing for s in visible if s.community.attrs.automod_version and s.thing.id not in outcomes]
    judged = [s for s in visible if not s.community.attrs.automod_version or s.thing.id in outcomes]
    await _stamp_flair(conn, judged)
    for subject in judged:
        outcome = outcomes.get(subject.thing.id)
        held = site.hold_new_accounts and subject.by_newcomer and subject.has_new_text
        if held or subject.spam or (outcome and (outcome.matched or outcome.item.verdict)):
            await enforce(batch, subject, outcome or automod.Outcome(), NEW_ACCOUNT_HOLD if held else "")
        else:
            passed.append(subject.thing)
    await changes.publish(conn, [(thing.ref, thing.revision, "visible") for thing in passed])
    return left


async def _stamp_flair(conn: Connection, judged: Sequence[Subject]) -> None:
    wearers: defaultdict[Flair, list[Ref]] = defaultdict(list)
    for subject in judged:
        if subject.author_flair and not (subject.thing.screened or subject.thing.attrs.author_flair):
            wearers[subject.author_flair].append(subject.thing.ref)
    for flair, refs in wearers.items():
        await changes.update_attrs(conn, refs, author_flair=flair)


async def _run_rules(
    batch: Batch, visible: Sequence[Subject], *, patiently: bool
) -> dict[int, automod.Outcome]:
    by_community: defaultdict[int, list[Subject]] = defaultdict(list)
    for subject in visible:
        if subject.community.attrs.automod_version:
            by_community[subject.community.id].append(subject)
    cache, turns = batch.stores.part(RuleSets), []
    for group in by_community.values():
        community = group[0].community
        if loaded := await cache.load(batch.conn, community) if patiently else cache.ready(community):
            turns.append(
                (loaded, group, await facts.describe(batch.stores, batch.conn, group, loaded.rules.needs))
            )
    loop, threads = asyncio.get_running_loop(), batch.stores.part(_backlog_threads) if patiently else None
    judged = await asyncio.gather(
        *(loop.run_in_executor(threads, _take_turn, *turn, patiently) for turn in turns)
    )
    return {id_: outcome for outcomes in judged for id_, outcome in outcomes.items()}


def _backlog_threads(_: Stores) -> ThreadPoolExecutor:
    """Their own, so that slow rules cannot take every thread from the screening queue."""
    return ThreadPoolExecutor(BACKLOG_THREADS, "automod")


def _take_turn(
    loaded: Loaded, group: Sequence[Subject], described: Sequence[automod.Facts], patiently: bool
) -> dict[int, automod.Outcome]:
    """Judges as many of one community's items as its turn allows."""
    ends = time.thread_time() + (TURN_SECONDS if patiently else QUICK_SECONDS)
    seconds = automod.ITEM_SECONDS if patiently else QUICK_SECONDS
    outcomes, matches = {}, 0
    for subject, its_facts in zip(group, described, strict=True):
        outcome = automod.evaluate(loaded.rules, its_facts, acted=subject.review.acted, seconds=seconds)
        if outcome.timed_out:
            loaded.note_slow()
            if not patiently:
                break
        outcomes[subject.thing.id] = outcome
        matches += len(outcome.matched)
        if matches >= TURN_MATCHES or time.thread_time() > ends:
            break
    return outcomes
