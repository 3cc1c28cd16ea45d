"""Writes one batch, of posts or of comments, with its totals and events, in its caller's transaction."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from hubbub.features.accounts import store as accounts
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.features.importer import authors, ledger, linking, rows
from hubbub.features.importer.destinations import Destinations
from hubbub.features.importer.ledger import AWAITED, ERASED, Entry, Ids
from hubbub.features.importer.models import Outcome, Record, Source
from hubbub.features.importer.records import blank
from hubbub.features.importer.rows import Stored
from hubbub.features.things import bulk, changes
from hubbub.features.things.models import CHANGED, THREAD_REPLACED, Ref
from hubbub.infra.events import emit
from hubbub.infra.postgres import Connection


class BatchWriter:
    def __init__(self, conn: Connection, ids: Ids, destinations: Destinations) -> None:
        self._conn = conn
        self._ids = ids
        self._destinations = destinations
        self.counts: Counter[Outcome] = Counter()
        self.absent_posts: set[str] = set()
        self._known: dict[Source, Entry] = {}
        self._accounts: dict[str, int | None] = {}
        self._homes: dict[int, Community] = {}  # By post.
        self._written: list[tuple[Source, Entry]] = []
        self._karma: Counter[int] = Counter()
        self._listed: Counter[int] = Counter()  # The change in each post's number of comments.

    async def write(self, records: Sequence[Record]) -> None:
        """No two records may be copies of one item."""
        conn, of_comments = self._conn, bool(records[0].comment)
        sources = {record.source for record in records} | {(record.post, "") for record in records}
        self._known = await ledger.entries(conn, sources)
        self._accounts = await authors.known(conn, records)
        await self._find_homes()
        new, newer = self._sift(records)
        refreshed = await self._unaltered(newer)
        await authors.add_missing(
            conn, self._ids, [*new, *(record for record, _ in refreshed)], self._accounts, self.counts
        )
        await self._refresh(refreshed, of_comments)
        await (self._add_comments(new) if of_comments else self._add_posts(new))

        await ledger.remember(conn, self._written, self._known)
        if of_comments:
            await changes.add_to_comment_counts(conn, self._listed)
        await accounts.add_karma(
            conn, [(id_, 0, n) if of_comments else (id_, n, 0) for id_, n in self._karma.items() if n]
        )
        await emit(conn, CHANGED, [entry[:2] for _, entry in self._written])

    async def _find_homes(self) -> None:
        post_ids = [entry.post_id for entry in self._known.values() if not entry.comment_id]
        community_ids = await rows.communities_of(self._conn, post_ids)
        found = await communities.by_ids(self._conn, set(community_ids.values()))
        self._homes = {post_id: found[id_] for post_id, id_ in community_ids.items() if id_ in found}

    def _sift(self, records: Sequence[Record]) -> tuple[list[Record], list[Record]]:
        """Those to add, and those that are better copies of what is here. The rest are counted."""
        new, newer = [], []
        for record in records:
            entry, post = self._known.get(record.source), self._known.get((record.post, ""))
            if post is None and record.comment:
                self.counts[Outcome.NO_POST] += 1
                self.absent_posts.add(record.post)
            elif post and post.id not in self._homes:
                self.counts[Outcome.PROTECTED] += 1
            elif post and self._destinations.would_expose(record.access, self._homes[post.id]):
                self.counts[Outcome.PRIVATE] += 1
            elif entry is None or entry.written == AWAITED:
                new.append(record)
            elif entry.rank < record.rank:
                newer.append(record)
            else:
                self.counts[Outcome.PRESENT] += 1
        return new, newer

    async def _unaltered(self, records: list[Record]) -> list[tuple[Record, Stored]]:
        """Those whose item is still as an import left it, locked so that it stays so."""
        if not records:
            return []
        stored = await rows.lock(self._conn, [self._known[record.source].ref for record in records])
        alive = await authors.not_erased(self._conn, [s.author_id for s in stored.values() if s.author_id])
        kept = []
        for record in records:
            entry = self._known[record.source]
            now = stored.get(entry.id)
            if (
                now is None
                or now.is_altered
                or now.state != entry.written
                or (now.author_id and now.author_id not in alive)
                or self._has_erased_author(record)
            ):
                self.counts[Outcome.PROTECTED] += 1
            else:
                kept.append((record, now))
        return kept

    async def _refresh(self, refreshed: list[tuple[Record, Stored]], of_comments: bool) -> None:
        posts, comments = [], []
        handed_on: dict[Ref, tuple[int | None, int | None]] = {}
        for record, was in refreshed:
            entry = self._known[record.source]._replace(rank=record.rank, written=record.state)
            author_id = self._tally(record, entry)
            self._add_karma(was.author_id, -was.base_score)
            self._listed[entry.post_id] -= was.state == "visible"
            if author_id != was.author_id:
                handed_on[entry.ref] = was.author_id, author_id
            if of_comments:
                comments.append(rows.comment_row(record, entry, self._homes[entry.post_id].id, author_id))
            else:
                posts.append(rows.post_row(record, entry, self._homes[entry.post_id].id, author_id))
        for ref, karma in (await rows.karma_from_votes(self._conn, list(handed_on))).items():
            self._add_karma(handed_on[ref][0], -karma)
            self._add_karma(handed_on[ref][1], karma)
        await bulk.rewrite_posts(self._conn, posts)
        await bulk.rewrite_comments(self._conn, comments)
        self.counts[Outcome.REFRESHED] += len(refreshed)

    async def _add_posts(self, records: list[Record]) -> None:
        homes = await self._destinations.for_posts(self._conn, self._ids, records)
        posts = []
        for record in records:
            record, entry = self._admit(record, self._ids.at(record.created), 0)
            posts.append(
                rows.post_row(record, entry, homes[record.subreddit.lower()], self._tally(record, entry))
            )
        await bulk.insert_posts(self._conn, posts)

    async def _add_comments(self, records: list[Record]) -> None:
        new = {
            record.source: self._admit(record, self._known[record.post, ""].id, self._ids.at(record.created))
            for record in records
        }
        self.counts[Outcome.FILLED] += sum(source in self._known for source in new)
        places = await linking.link(self._conn, self._ids, new, self._known)
        self.counts[Outcome.PLACEHOLDER] += len(new) - len(records)
        comments = [
            rows.comment_row(
                record, entry, self._homes[entry.post_id].id, self._tally(record, entry), places[entry.id]
            )
            for record, entry in new.values()
        ]
        await bulk.insert_comments(self._conn, comments)
        await emit(self._conn, THREAD_REPLACED, {(comment.post_id,) for comment in comments})

    def _admit(self, record: Record, post_id: int, comment_id: int) -> tuple[Record, Entry]:
        """An erased author's item comes in as a blank, so that other people's replies keep their place."""
        if self._has_erased_author(record):
            self.counts[Outcome.PROTECTED] += 1
            return blank(replace(record), "deleted"), Entry(post_id, comment_id, record.rank, ERASED)
        self.counts[Outcome.COMMENT if comment_id else Outcome.POST] += 1
        if record.state != "visible":
            self.counts[Outcome.GONE] += 1
        return record, Entry(post_id, comment_id, record.rank, record.state)

    def _tally(self, record: Record, entry: Entry) -> int | None:
        """Notes what writing the record adds to the ledger and the totals. Returns its author's account."""
        self._written.append((record.source, entry))
        self._listed[entry.post_id] += record.state == "visible"
        author_id = self._accounts.get(record.author.lower())
        self._add_karma(author_id, record.score)
        return author_id

    def _add_karma(self, account_id: int | None, karma: int) -> None:
        if account_id:
            self._karma[account_id] += karma

    def _has_erased_author(self, record: Record) -> bool:
        return self._accounts.get(record.author.lower(), 0) is None
