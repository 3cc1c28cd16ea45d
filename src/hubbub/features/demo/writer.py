"""Writes a generated site's rows in bulk, with the totals that its votes add up to."""

import asyncio
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count
from random import Random

from hubbub.core.errors import Conflict
from hubbub.core.ids import backdated_id, time_of
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts import tokens
from hubbub.features.accounts.rules import name_key
from hubbub.features.communities import roles
from hubbub.features.communities import store as communities
from hubbub.features.demo.indexes import PATIENCE_SECONDS
from hubbub.features.search import documents
from hubbub.features.search import index as search
from hubbub.features.things import bulk
from hubbub.features.things.bulk import CommentRow, PostRow
from hubbub.infra.postgres import Connection, columns
from hubbub.infra.stores import Stores

HOUR = 3600
DAY = 24 * HOUR
ROWS_AT_ONCE = 20_000
# Accounts and communities are older than any post.
NEWEST_ACCOUNT_DAYS, OLDEST_ACCOUNT_DAYS = 40, 400

_VOTE_COLUMNS = ("post_id", "comment_id", "account_id", "direction", "earns_karma", "cast_at")


class SiteWriter:
    """Works in one transaction, on a site that has no posts and no communities.

    It sends no event for an item. Of all that events keep up, only the search index is not rebuilt on demand.
    """

    def __init__(self, stores: Stores, conn: Connection, rng: Random, now: float) -> None:
        self.stores = stores
        self.conn = conn
        self.rng = rng
        self.now = now
        self.account_ids: list[int] = []
        self.written: Counter[str] = Counter()
        self._serials = count()
        self._posts: list[PostRow] = []
        self._comments: list[CommentRow] = []
        self._votes: list[tuple[object, ...]] = []
        self._post_karma: Counter[int] = Counter()
        self._comment_karma: Counter[int] = Counter()

    def id_at(self, unix_seconds: float) -> int:
        return backdated_id(unix_seconds, next(self._serials))

    async def add_accounts(self, names: Sequence[str]) -> None:
        keys = [name_key(name) for name in names]
        if taken := await self.conn.fetchval(
            "SELECT min(name) FROM account_names WHERE name = ANY ($1)", keys
        ):
            raise Conflict(f"The sample content needs the username {taken}, which is taken.")
        ages = [self.rng.uniform(NEWEST_ACCOUNT_DAYS, OLDEST_ACCOUNT_DAYS) for _ in names]
        self.account_ids = ids = [self.id_at(self.now - days * DAY) for days in ages]
        await self._copy("account_names", ("name", "account_id"), zip(keys, ids, strict=True))
        rows = zip(ids, names, map(time_of, ids), strict=True)
        await self._copy("accounts", ("id", "name", "created_at"), rows)
        self.written["accounts"] = len(ids)

    async def add_community(self, name: str, moderator_id: int, **attrs: object) -> int:
        community_id = self.id_at(self.now - self.rng.uniform(1, 1.2) * OLDEST_ACCOUNT_DAYS * DAY)
        await communities.insert(self.conn, community_id, name, "public", **attrs)
        await roles.grant(self.conn, moderator_id, community_id, "moderator")
        self.written["communities"] += 1
        return community_id

    async def subscribe(self, pairs: Iterable[tuple[int, int]]) -> None:
        """Each is (account, community)."""
        rows = sorted(pairs)
        await self._copy("subscriptions", ("account_id", "community_id"), rows)
        members = Counter(community_id for _, community_id in rows)
        await self.conn.execute(
            """
            UPDATE communities SET members = members + more, version = version + 1
            FROM unnest($1::bigint[], $2::int[]) AS joined (community_id, more) WHERE id = community_id
            """,
            list(members),
            list(members.values()),
        )

    def add(self, row: PostRow | CommentRow) -> None:
        """Queues an item, and a vote for each of its ups and downs. The first up is its author's."""
        assert row.author_id
        earned = row.ups - 1 - row.downs
        if isinstance(row, PostRow):
            self._posts.append(row)
            self._post_karma[row.author_id] += earned
            ref = (row.id, 0)
        else:
            self._comments.append(row)
            self._comment_karma[row.author_id] += earned
            ref = (row.post_id, row.id)
        self._votes.append((*ref, row.author_id, 1, False, row.created_at))
        if others := row.ups - 1 + row.downs:
            voters = [id_ for id_ in self.rng.sample(self.account_ids, others + 1) if id_ != row.author_id]
            self._votes += (
                (*ref, voter, -1 if n < row.downs else 1, True, row.created_at)
                for n, voter in enumerate(voters[:others])
            )
            self.written["votes"] += others

    async def flush_if_full(self) -> None:
        if len(self._posts) + len(self._comments) >= ROWS_AT_ONCE:
            await self.flush()
        else:
            await asyncio.sleep(0)  # Lets Ctrl-C in.

    async def finish(self) -> None:
        await self.flush()
        karma = [(id_, self._post_karma[id_], self._comment_karma[id_]) for id_ in self.account_ids]
        await accounts.add_karma(self.conn, [change for change in karma if any(change[1:])])
        while ids := await search.changed_communities(self.conn):
            await search.update_communities(self.conn, ids)
        # In key order, which fills the index several times faster than the order they were made in.
        await self.conn.execute(
            """
            INSERT INTO votes (account_id, post_id, comment_id, direction)
            SELECT account_id, post_id, comment_id, direction FROM item_votes ORDER BY 1, 2, 3
            """,
            timeout=PATIENCE_SECONDS,
        )

    async def open_sessions(self) -> list[str]:
        """One token for each account."""
        made = [tokens.new_token(account_id) for account_id in self.account_ids]
        await self._copy("sessions", ("account_id", "token_hash"), map(tokens.credential_of, made))
        return made

    async def flush(self) -> None:
        await bulk.insert_posts(self.conn, self._posts)
        await bulk.insert_comments(self.conn, self._comments)
        await self._copy("item_votes", _VOTE_COLUMNS, self._votes)
        await self._index_text()
        self.written.update(posts=len(self._posts), comments=len(self._comments))
        self._posts, self._comments, self._votes = [], [], []

    async def _index_text(self) -> None:
        if self._posts:
            await self.conn.execute(
                """
                INSERT INTO search_posts (id, community_id, words) SELECT id, community_id, words::tsvector
                FROM unnest($1::bigint[], $2::bigint[], $3::text[]) AS given (id, community_id, words)
                """,
                *columns((row.id, row.community_id, _words_of(row)) for row in self._posts),
            )
        if self._comments:
            await self.conn.execute(
                """
                INSERT INTO search_comments (post_id, id, community_id, words)
                SELECT post_id, id, community_id, words::tsvector
                FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::text[])
                    AS given (post_id, id, community_id, words)
                """,
                *columns((row.post_id, row.id, row.community_id, _words_of(row)) for row in self._comments),
            )

    async def _copy(self, table: str, names: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        await self.conn.copy_records_to_table(table, records=rows, columns=names)


def _words_of(row: PostRow | CommentRow) -> str:
    title = extra = ""
    if isinstance(row, PostRow):
        flair = json.loads(row.attrs).get("flair", {}).get("text")
        title, extra = row.title, " ".join(filter(None, (flair, row.domain)))
    return documents.of_item(row.id, row.community_id, row.author_id, title, extra, row.body_html)
