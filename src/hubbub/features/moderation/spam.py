"""The spam check: a modest one of the site's own, and any that installed packages add."""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cache
from typing import TypeAlias

import structlog

from hubbub.features.moderation.subjects import Subject
from hubbub.features.things.models import Post
from hubbub.infra import plug_ins
from hubbub.infra.postgres import Connection, Sql, columns
from hubbub.infra.stores import Stores

# Returns, by `subject.thing.id`, the reason for holding each item that should be held.
SpamCheck: TypeAlias = Callable[[Stores, Sequence[Subject]], Awaitable[Mapping[int, str]]]

PLUG_IN_GROUP = "hubbub.spam_checks"
PLUG_IN_SECONDS = 2.0
# Sharing something in a few places is ordinary. It is held from this many on.
SPRAYED_COMMUNITIES = 4
LONG_TEXT = 80
LINKS_AN_ITEM = 10
REMEMBERED_SECONDS = 3600

_OUTSIDE_LINK = re.compile(r'<a href="(https?://[^"#]+)')

log = structlog.get_logger()


async def check(stores: Stores, conn: Connection, subjects: Sequence[Subject]) -> None:
    """Sets `spam` on those that should be held. Checking an item twice gives the same answer."""
    suspects = [subject for subject in subjects if subject.has_new_text and not subject.by_moderator]
    if not suspects:
        return
    reasons = await _sprayed(conn, [subject for subject in suspects if subject.by_newcomer])
    for name, plug_in in _plug_ins():
        try:
            reasons.update(await asyncio.wait_for(plug_in(stores, suspects), PLUG_IN_SECONDS))
        except Exception:
            # A classifier that is down must not stop the whole site from publishing.
            log.exception("spam check failed", check=name)
    for subject in suspects:
        subject.spam = reasons.get(subject.thing.id, "")


async def forget_old_prints(sql: Sql) -> None:
    await sql.execute(
        "DELETE FROM spam_prints WHERE created_at < now() - make_interval(secs => $1)", REMEMBERED_SECONDS
    )


@cache
def _plug_ins() -> list[tuple[str, SpamCheck]]:
    return list(plug_ins.installed(PLUG_IN_GROUP))


async def _sprayed(conn: Connection, subjects: Sequence[Subject]) -> dict[int, str]:
    """Those that carry a long text or a link which their author has already put in several other communities."""
    marks = [
        (subject, what, (subject.thing.author_id, _print_of(content), subject.community.id))
        for subject in subjects
        for what, content in _contents(subject)
    ]
    if not marks:
        return {}
    rows = await conn.fetch(
        """
        SELECT account_id, print, array_agg(community_id) FROM spam_prints
        WHERE (account_id, print) IN (SELECT * FROM unnest($1::bigint[], $2::bigint[])) GROUP BY 1, 2
        """,
        *columns({key[:2] for *_, key in marks}),
    )
    places: dict[tuple[int | None, int], list[int]] = {(row[0], row[1]): row[2] for row in rows}
    added, reasons = [], {}
    for subject, what, (account_id, print_, community_id) in marks:
        seen_in = places.setdefault((account_id, print_), [])
        if community_id in seen_in:
            continue
        if len(seen_in) < SPRAYED_COMMUNITIES - 1:
            seen_in.append(community_id)
            added.append((account_id, print_, community_id))
        else:
            reasons[subject.thing.id] = f"A new account put the same {what} in several communities"
    if added:
        await conn.execute(
            """
            INSERT INTO spam_prints (account_id, print, community_id)
            SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bigint[]) ON CONFLICT DO NOTHING
            """,
            *columns(sorted(added)),
        )
    return reasons


def _contents(subject: Subject) -> list[tuple[str, str]]:
    links = _OUTSIDE_LINK.findall(subject.body_html)[:LINKS_AN_ITEM]
    if isinstance(subject.thing, Post) and subject.thing.url:
        links.append(subject.thing.url.partition("#")[0])
    contents = [("link", link) for link in links]
    if len(words := " ".join(subject.body.casefold().split())) >= LONG_TEXT:
        contents.append(("text", words))
    return contents


def _print_of(content: str) -> int:
    return int.from_bytes(hashlib.blake2b(content.encode(), digest_size=8).digest(), signed=True)
