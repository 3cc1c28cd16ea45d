"""Pages of search results, as one viewer sees them."""

import math
from datetime import UTC, date, datetime, time
from typing import Literal, get_args

from msgspec import Struct

from hubbub.core.cursors import CursorFormat, bad_cursor
from hubbub.core.errors import Invalid, NotFound
from hubbub.core.ids import MAX_ID, first_id_at
from hubbub.features.access import gate
from hubbub.features.access.queries import community_named
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import CardPage
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.features.listings.models import Order, Window
from hubbub.features.search import labels, matches
from hubbub.features.search.index import Kind
from hubbub.features.search.matches import Match, Scope
from hubbub.features.search.syntax import Query
from hubbub.features.things.models import Thing
from hubbub.infra.postgres import Database
from hubbub.infra.stores import Stores

Sort = Literal["relevance", "new", "top"]
SORTS: tuple[Sort, ...] = get_args(Sort)

# Relevance and top put this many of the newest matches in order. New goes on from its cursor without end.
POOL = 1000
# How far behind a replica may be, and still be searched.
STALE_SECONDS = 1.0

_CURSOR = CursorFormat(b"S", "Bdq")


class Search(Struct, frozen=True):
    query: Query
    kind: Kind = "posts"
    sort: Sort = "relevance"
    community: str = ""
    author: str = ""
    window: Window = "all"
    before: date | None = None


async def things(
    stores: Stores, viewer: Viewer, search: Search, *, limit: int, after: str | None = None
) -> CardPage[Thing]:
    """A cursor names the last item shown, and exists only if another can be shown: it tells of nothing hidden."""
    wanted, within = [], 0
    if name := _bare(search.community, "r/"):
        within = (await community_named(stores, viewer, name)).id
        wanted.append(labels.community(within))
    if name := _bare(search.author, "u/"):
        author = await accounts.by_name(stores.db, name)
        if author.state == "deleted":
            raise NotFound("user")
        wanted.append(labels.author(author.id))
    position = _position(search, after)
    found = await _matches(stores, viewer, search, wanted, position)
    if search.sort == "top":
        found = await matches.by_score(stores.db, search.kind, found)
    ordered = _following(found, position)
    refs = [(m.post_id, m.id if search.kind == "comments" else 0) for m in ordered]
    shown = await cards.first_listed(stores, viewer, refs, limit + 1, within=within)
    return CardPage(shown[:limit], _cursor(search, ordered, [card.thing.id for card in shown], limit))


async def places(
    stores: Stores, viewer: Viewer, search: Search, *, limit: int, after: str | None = None
) -> tuple[list[Community], str | None]:
    """Communities. Top is the largest, and size counts towards relevance."""
    for field, value in (("community", search.community), ("author", search.author)):
        if value.strip():
            raise Invalid(field, f"Communities cannot be searched by {field}.")
    position = _position(search, after)
    found = await _matches(stores, viewer, search, [], position)
    loaded = await communities.by_ids(stores.db, [match.id for match in found])
    readable = []
    for match in found:
        if (community := loaded.get(match.id)) and gate.can_read(viewer, community):
            size = max(community.members, 0)
            key = size if search.sort == "top" else match.key * math.log10(size + 10)
            readable.append(Match(key, match.id, match.post_id))
    ordered = _following(readable, position)
    ids = [match.id for match in ordered]
    return [loaded[id_] for id_ in ids[:limit]], _cursor(search, ordered, ids, limit)


async def _matches(
    stores: Stores, viewer: Viewer, search: Search, wanted: list[str], position: Match
) -> list[Match]:
    if not search.query.wanted:
        return []
    high = position.id if search.sort == "new" else MAX_ID
    if search.before:
        high = min(high, first_id_at(datetime.combine(search.before, time(), UTC).timestamp()))
    private = None if gate.is_admin(viewer) else [*viewer.approved, *viewer.moderates]
    scope = Scope(search.kind, wanted, Order.of("top", search.window).oldest_id, high, private)

    async def newest(db: Database) -> list[Match]:
        async with db.connection() as conn:
            return await matches.newest(conn, search.query, scope, POOL)

    found = await stores.replica.read(newest, stale=STALE_SECONDS)
    return [Match(0.0, m.id, m.post_id) for m in found] if search.sort == "new" else found


def _bare(name: str, prefix: str) -> str:
    name = name.strip().strip("/")
    return name[len(prefix) :] if name.lower().startswith(prefix) else name


def _position(search: Search, after: str | None) -> Match:
    if not after:
        return Match(math.inf, MAX_ID, 0)
    sort, key, id_ = _CURSOR.unpack(after)
    if sort != SORTS.index(search.sort) or math.isnan(key) or id_ <= 0:
        raise bad_cursor()
    return Match(key, id_, 0)


def _following(found: list[Match], position: Match) -> list[Match]:
    return sorted(filter(position.__gt__, found), reverse=True)


def _cursor(search: Search, ordered: list[Match], shown: list[int], limit: int) -> str | None:
    if len(shown) <= limit:
        return None
    last = next(match for match in ordered if match.id == shown[limit - 1])
    return _CURSOR.pack(SORTS.index(search.sort), last.key, last.id)
