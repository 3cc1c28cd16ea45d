"""Listings as the rows define them. Rebuilds, fallbacks, checks and the event handler all read from here."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from hubbub.core.ids import MAX_ID, TIME_SHIFT
from hubbub.features.listings.models import KEPT, SORTS, Entry, Order, Owner, OwnerKind, Sort, entry_for
from hubbub.infra.postgres import Sql, columns
from hubbub.infra.postgres.fragments import head


class _Kind(NamedTuple):
    table: str
    column: str
    belongs: str


# Private communities and profiles stay out of the lists that everyone shares, which they could crowd.
_PUBLIC = """listed AND community_id IS DISTINCT FROM author_id
    AND community_id NOT IN (SELECT id FROM communities WHERE type = 'private')"""
_KINDS: dict[OwnerKind, _Kind] = {
    "all": _Kind("posts", "''::text", _PUBLIC),
    "community": _Kind("posts", "community_id", "listed"),
    "domain": _Kind("posts", "domain", _PUBLIC),
    # Authors see their own held and removed items, so their lists keep them as candidates.
    "author": _Kind("posts", "author_id", "state <> 'deleted'"),
    "commenter": _Kind("comments", "author_id", "state <> 'deleted'"),
}
_REF = {"posts": "id, 0::bigint", "comments": "post_id, id"}
# Scores are 32-bit, so their logarithm lifts one post over another by less than 20 times 12.5 hours.
_HOT_REACH = (20 * 45_000 * 1000) << TIME_SHIFT


class Placement(NamedTuple):
    """Where one item stands now."""

    ref: tuple[int, int]
    author_id: int | None
    is_screened: bool
    keys: Sequence[float]  # In the order of SORTS.
    owners: list[tuple[Owner, bool]]  # Each list that could hold it, and whether it belongs there.

    def entry(self, sort: Sort) -> Entry:
        return entry_for(self.keys[SORTS.index(sort)], *self.ref)


async def top(
    sql: Sql, owner: Owner, order: Order, *, below_id: int = MAX_ID, limit: int = KEPT + 1
) -> list[Entry]:
    """The head of a listing. `below_id` is for `new`, which it continues by keyset."""
    rows = await sql.fetch(_top_sql(owner.kind, order.sort), owner.key, order.oldest_id, below_id, limit)
    return [entry_for(*row) for row in rows]


async def placements(
    sql: Sql, refs: Iterable[Sequence[int]], *, before_screening: bool = False
) -> list[Placement]:
    """`before_screening` gives the lists that the items are bound for, if they pass."""
    distinct = {(ref[0], ref[1]) for ref in refs}
    found = []
    for table, wanted in (
        ("posts", [ref for ref in distinct if not ref[1]]),
        ("comments", [ref for ref in distinct if ref[1]]),
    ):
        if not wanted:
            continue
        kinds = [name for name, kind in _KINDS.items() if kind.table == table]
        for post_id, comment_id, author_id, is_screened, keys, *homes in await sql.fetch(
            _placements_sql(table, before_screening), *columns(wanted)
        ):
            owners = [
                (Owner(kind, key), belongs)
                for kind, key, belongs in zip(kinds, homes[::2], homes[1::2], strict=True)
                if key is not None
            ]
            found.append(Placement((post_id, comment_id), author_id, is_screened, keys, owners))
    return found


async def with_posts_since(sql: Sql, community_ids: Collection[int], oldest_id: int) -> set[int]:
    newest = head("SELECT id FROM posts WHERE community_id = wanted AND id >= $2 AND listed", "id DESC", "1")
    rows = await sql.fetch(
        f"SELECT wanted FROM unnest($1::bigint[]) AS wanted, LATERAL {newest} AS newest",
        community_ids,
        oldest_id,
    )
    return {id_ for (id_,) in rows}


def _key_sql(table: str, sort: Sort) -> str:
    return {
        "hot": "hot(ups, downs, created_at)",
        "new": f"(id >> {TIME_SHIFT})::float8",
        "top": "(ups - downs)::float8",
        "controversial": "controversy(ups, downs)",
        "rising": f"rising(ups, downs, {'views' if table == 'posts' else 0})",
    }[sort]


@cache
def _top_sql(kind: OwnerKind, sort: Sort) -> str:
    table, column, belongs = _KINDS[kind]
    members = f"FROM {table} WHERE {column} = $1 AND {belongs} AND id < $3"
    oldest = "$2"
    if sort == "hot":
        oldest = (
            f"greatest($2::bigint, (SELECT id - {_HOT_REACH} {members} ORDER BY id DESC OFFSET $4 LIMIT 1))"
        )
    return f"""
        SELECT {_key_sql(table, sort)}, {_REF[table]} {members} AND id >= {oldest}
        ORDER BY {"" if sort == "new" else "1 DESC, "}id DESC LIMIT $4
    """


@cache
def _placements_sql(table: str, before_screening: bool) -> str:
    homes = ", ".join(f"{kind.column}, {kind.belongs}" for kind in _KINDS.values() if kind.table == table)
    if before_screening:
        homes = homes.replace("listed", "state = 'visible'")
    return f"""
        SELECT {_REF[table]}, author_id, screened > 0, ARRAY[{", ".join(_key_sql(table, s) for s in SORTS)}], {homes}
        FROM unnest($1::bigint[], $2::bigint[]) AS given (ref_post, ref_comment)
        JOIN {table} ON ({_REF[table]}) = (ref_post, ref_comment)
        WHERE on_shards_of({"id" if table == "posts" else "post_id"}, $1::bigint[])
    """
