"""Decides, before anything is written, which community takes each subreddit's posts."""

import re
from collections.abc import Iterable, Iterator
from typing import get_args

from msgspec import Struct

from hubbub.core.errors import Problem
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.models import Account
from hubbub.features.accounts.rules import name_key
from hubbub.features.communities import roles
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community, CommunityType
from hubbub.features.communities.rules import RESERVED_NAMES
from hubbub.features.importer.ledger import Ids
from hubbub.features.importer.models import Options, Record, Report
from hubbub.features.modlog import store as modlog
from hubbub.infra.postgres import Connection, Database, Sql

_FROM_OPEN_TO_CLOSED = get_args(CommunityType)
# Wider than what members may choose, as Reddit's own `de` and `reddit.com` need.
_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.:-]{0,63}")
_USE_INTO = "Name the community to add it to with --into."


class Subreddit(Struct, gc=False):
    name: str
    type: CommunityType  # The most closed that any of its records names.
    since: int
    has_posts: bool = False


class Destinations:
    def __init__(self, options: Options, into: Community | None, moderator: Account | None) -> None:
        self._options = options
        self._into = into
        self._moderator = moderator
        self._subreddits: dict[str, Subreddit] = {}
        self._refused: set[str] = set()

    @classmethod
    async def open(cls, sql: Sql, options: Options) -> "Destinations":
        into = moderator = None
        if options.into is not None:
            into = next(iter((await communities.by_names(sql, [options.into])).values()), None)
            if into is None:
                raise Problem(f"--into: there is no community named {options.into}. Create it first.")
        if options.moderator is not None:
            moderator = await accounts.find(sql, options.moderator)
            if moderator is None or moderator.state != "active":
                found = f"is {moderator.state}" if moderator else "has no account here"
                raise Problem(
                    f"--moderator: {options.moderator} {found}. "
                    "Name a member, or make one with `hubbub admin create`."
                )
        return cls(options, into, moderator)

    def survey(self, records: Iterable[Record]) -> Iterator[Record]:
        """Notes the subreddits of the records that pass through."""
        for record in records:
            key = record.subreddit.lower()
            seen = self._subreddits.get(key)
            if seen is None:
                seen = self._subreddits[key] = Subreddit(record.subreddit, record.access, record.created)
            if record.access != seen.type:
                seen.type = max(seen.type, record.access, key=_FROM_OPEN_TO_CLOSED.index)
            if record.created < seen.since:
                seen.name, seen.since = record.subreddit, record.created
            seen.has_posts |= not record.comment
            yield record

    async def decide(self, sql: Sql, report: Report) -> None:
        existing = await communities.by_names(sql, self._subreddits)
        for key, subreddit in self._subreddits.items():
            if refusal := self._refusal(subreddit, self._into or existing.get(key)):
                self._refused.add(key)
                report.errors.append(refusal)

    def refuses(self, record: Record) -> bool:
        return record.subreddit.lower() in self._refused

    def would_expose(self, access: CommunityType, home: Community) -> bool:
        return access == "private" and home.type != "private" and not self._options.publish_private

    async def for_posts(self, conn: Connection, ids: Ids, posts: Iterable[Record]) -> dict[str, int]:
        """Community ids by lower-cased subreddit. A community is made along with its first post."""
        keys = {post.subreddit.lower() for post in posts}
        if self._into:
            return dict.fromkeys(keys, self._into.id)
        existing = await communities.by_names(conn, keys)
        homes = {}
        for key in sorted(keys):
            subreddit = self._subreddits[key]
            # A member may have taken the name, or opened the community, since the decision.
            if refusal := self._refusal(subreddit, existing.get(key)):
                raise Problem(refusal)
            if key in existing:
                homes[key] = existing[key].id
            else:
                homes[key] = ids.at(subreddit.since)
                await communities.insert(conn, homes[key], subreddit.name, subreddit.type, imported=True)
        return homes

    async def hand_over(self, db: Database, report: Report) -> None:
        """Appoints the moderator, and names the communities in the report."""
        accepted = self._subreddits.keys() - self._refused
        homes = [self._into] if self._into and accepted else []
        if not self._into:
            homes = [c for c in (await communities.by_names(db, accepted)).values() if c.attrs.imported]
        for home in sorted(homes, key=lambda community: name_key(community.name)):
            report.communities.append(f"{home.path} ({home.type})")
            if self._moderator:
                async with db.transaction() as conn:
                    await _appoint(conn, self._moderator.id, home.id)

    def _refusal(self, subreddit: Subreddit, home: Community | None) -> str | None:
        name = subreddit.name
        if subreddit.has_posts and not self._into:
            if not _NAME.fullmatch(name):
                return f"The subreddit {name!r:.70} has a name that cannot be part of an address. {_USE_INTO}"
            if name.lower() in RESERVED_NAMES:
                return f"The name of r/{name} is reserved for an address of this site. {_USE_INTO}"
            if home and not home.attrs.imported:
                return f"Members of this site created {home.name}. To add r/{name} to it, use --into {home.name}."
        if home and self.would_expose(subreddit.type, home):
            return (
                f"r/{name} was private, and anyone can read {home.name}. "
                "Use --into with a private community, or --publish-private."
            )
        return None


async def _appoint(conn: Connection, account_id: int, community_id: int) -> None:
    if await roles.grant(conn, account_id, community_id, "moderator"):
        await communities.set_subscribed(conn, account_id, community_id, True)
        await modlog.append(
            conn, [modlog.Action(community_id, None, "add_moderator", "Import", account_id=account_id)]
        )
