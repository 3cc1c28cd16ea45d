"""The one read that a logged-in request needs: its login, its fresh items, and its votes and saves.

Concurrent requests share the statement. Nothing in it is cached: a Viewer is reused only while the
account's version, read here, still matches.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from hubbub.core.ids import MAX_ID
from hubbub.core.lru import Lru
from hubbub.features.access import standing
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts.tokens import Credential
from hubbub.infra.batching import Batcher
from hubbub.infra.stores import Stores

# Room for 250,000 accounts. Loading one costs nearly as much as serving it a shared page.
VIEWER_CACHE_BYTES = 400 << 20

# A viewer's marks on an item are these bits. The first three are stored; the others follow from the item.
UPVOTED = 1
DOWNVOTED = 2
SAVED = 4
MINE = 8
MODERATED = 16
MARK_BITS = 5

Marks = Mapping[int, int]
NO_MARKS: Marks = {}


class Scope(NamedTuple):
    """The items whose marks are wanted: these posts and, if asked, all comments on them."""

    post_ids: Sequence[int] = ()
    with_comments: bool = False

    def covers(self, other: "Scope") -> bool:
        return self.with_comments >= other.with_comments and set(self.post_ids).issuperset(other.post_ids)


NO_SCOPE = Scope()


def _marks_sql(post_ids: str) -> str:
    """Each request's post ids are a stretch of one array. A downvote comes back as a negative id."""
    item_id = "CASE comment_id WHEN 0 THEN post_id ELSE comment_id END"
    in_scope = f"""
        {standing.OWN_ROWS} AND post_id = ANY (({post_ids}::bigint[])[r.first:r.last]) AND comment_id <= r.top
    """
    return f"""
        ARRAY(SELECT {item_id} * direction FROM votes WHERE {in_scope} AND direction <> 0),
        ARRAY(SELECT {item_id} FROM saves WHERE {in_scope})
    """


_ACCOUNT = "JOIN accounts a ON a.id = r.account_id AND on_shards_of(a.id, $1::bigint[])"
_LOGIN = f"""
    {_ACCOUNT} JOIN sessions s
        ON s.account_id = a.id AND s.token_hash = r.token_hash AND on_shards_of(s.account_id, $1::bigint[])
"""
_STANDING = "r.n, a.version, a.unread, a.uncached_until > now()"
_READ_MARKS = f"""
    SELECT r.n, {_marks_sql("$2")} FROM unnest($1::bigint[], $3::int[], $4::int[], $5::bigint[])
        WITH ORDINALITY AS r (account_id, first, last, top, n)
    {_ACCOUNT}
"""
_READ_LOGINS = f"""
    SELECT {_STANDING},
        ARRAY(
            SELECT ARRAY[post_id, comment_id] FROM fresh_items
            WHERE r.reading AND {standing.OWN_ROWS} AND expires_at > now()
        ),
        {_marks_sql("$4")}
    FROM unnest($1::bigint[], $2::bytea[], $3::bool[], $5::int[], $6::int[], $7::bigint[])
        WITH ORDINALITY AS r (account_id, token_hash, reading, first, last, top, n)
    {_LOGIN}
"""
# The same for a batch that holds only writes, at half the cost.
_READ_WRITERS = f"""
    SELECT {_STANDING}, NULL, NULL, NULL
    FROM unnest($1::bigint[], $2::bytea[]) WITH ORDINALITY AS r (account_id, token_hash, n) {_LOGIN}
"""


class Overlays:
    def __init__(self, stores: Stores) -> None:
        self._db = stores.db
        self._viewers: Lru[int, Viewer] = Lru(VIEWER_CACHE_BYTES)
        # A scope of None is for a write, which needs neither marks nor fresh items.
        self.login: Batcher[tuple[Credential, Scope | None], tuple[Viewer, Marks] | None]
        self.login = Batcher(self._read_logins)
        self.marks: Batcher[tuple[int, Scope], Marks] = Batcher(self._read_marks)

    async def _read_logins(
        self, asks: list[tuple[Credential, Scope | None]]
    ) -> list[tuple[Viewer, Marks] | None]:
        account_ids = [credential[0] for credential, _ in asks]
        viewers = [self._viewers.get(account_id) for account_id in account_ids]
        hashes = [credential[1] for credential, _ in asks]
        reading = [scope is not None for _, scope in asks]
        async with self._db.connection() as conn:
            if any(reading):
                scopes = _scope_arrays([scope or NO_SCOPE for _, scope in asks])
                rows = await conn.fetch(_READ_LOGINS, account_ids, hashes, reading, *scopes)
            else:
                rows = await conn.fetch(_READ_WRITERS, account_ids, hashes)
            stale = [row[0] - 1 for row in rows if not (v := viewers[row[0] - 1]) or v.version != row[1]]
            if stale:
                loaded = await standing.load_viewers(conn, [account_ids[i] for i in stale])
                for i in stale:
                    viewers[i] = loaded.get(account_ids[i])
                for account_id, fresh_viewer in loaded.items():
                    self._viewers.put(account_id, fresh_viewer, standing.size_of(fresh_viewer))
        answers: list[tuple[Viewer, Marks] | None] = [None] * len(asks)
        for n, _, unread, uncached, fresh, votes, saves in rows:
            if viewer := viewers[n - 1]:
                if unread or uncached or fresh:
                    viewer = replace(viewer, unread=unread, uncached=uncached, fresh=fresh or ())
                answers[n - 1] = (viewer, _marks(votes, saves) if votes or saves else NO_MARKS)
        return answers

    async def _read_marks(self, asks: list[tuple[int, Scope]]) -> list[Marks]:
        rows = await self._db.fetch(
            _READ_MARKS, [account_id for account_id, _ in asks], *_scope_arrays([scope for _, scope in asks])
        )
        answers = [NO_MARKS] * len(asks)
        for n, votes, saves in rows:
            answers[n - 1] = _marks(votes, saves)
        return answers


async def marks_of(stores: Stores, viewer: Viewer, scope: Scope) -> Marks:
    if not viewer.id or not scope.post_ids:
        return NO_MARKS
    return await stores.part(Overlays).marks((viewer.id, scope))


async def marks_on(stores: Stores, viewer: Viewer, post_id: int, comment_id: int) -> int:
    """On one item. A post's `comment_id` is 0."""
    marks = await marks_of(stores, viewer, Scope([post_id], bool(comment_id)))
    return marks.get(comment_id or post_id, 0)


def _scope_arrays(scopes: list[Scope]) -> tuple[list[int], list[int], list[int], list[int]]:
    post_ids: list[int] = []
    firsts, lasts, tops = [], [], []
    placed: dict[int, int] = {}  # Readers of one shared page pass the same object, which is sent once.
    for scope in scopes:
        start = placed.get(id(scope))
        if start is None:
            start = placed[id(scope)] = len(post_ids)
            post_ids += scope[0]
        firsts.append(start + 1)
        lasts.append(start + len(scope[0]))
        tops.append(MAX_ID if scope[1] else 0)
    return post_ids, firsts, lasts, tops


def _marks(votes: list[int], saves: list[int]) -> Marks:
    marks = {abs(vote): UPVOTED if vote > 0 else DOWNVOTED for vote in votes}
    for item_id in saves:
        marks[item_id] = marks.get(item_id, 0) | SAVED
    return marks


def vote_in(marks: int) -> int:
    return 1 if marks & UPVOTED else -1 if marks & DOWNVOTED else 0
