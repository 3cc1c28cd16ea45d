"""Finds the newest matches with a bounded amount of work. What it returns has not passed the gate.

A GIN index gives all its matches at once and in no order, so a common word cannot simply be cut off with LIMIT.
Instead two samples of the index, a thin one and then a thicker, tell which stretch of time holds about a thousand
items with the query's words. Only that stretch is read, and then the one before it, up to MAX_STRETCHES.
"""

import time
from collections.abc import AsyncIterator, Collection, Sequence
from typing import NamedTuple

from msgspec import Struct

from hubbub.core.ids import MAX_ID, first_id_at
from hubbub.features.search import labels
from hubbub.features.search.index import Kind
from hubbub.features.search.syntax import Query
from hubbub.infra.postgres import Connection, Sql

MAX_STRETCHES = 8
# For each of labels.SAMPLES, how many of its items a stretch reaches back over.
SAMPLED = (4, 20)
# Four times what a stretch is expected to hold.
MAX_STRETCH_ROWS = 5000

_POST = {"posts": "id", "comments": "post_id", "communities": "id"}


class Match(Struct, order=True, gc=False):
    key: float
    id: int
    post_id: int


class Scope(NamedTuple):
    kind: Kind
    labels: Sequence[str]
    low: int
    high: int  # The first id that is too new.
    # The private communities that may be searched, or None for all. This only saves the gate work.
    private: Collection[int] | None


async def newest(conn: Connection, query: Query, scope: Scope, most: int) -> list[Match]:
    """In no order, each with its relevance as its key."""
    needed = [*query.lexemes, *scope.labels]
    relevance = " | ".join(query.lexemes)
    found: list[Match] = []
    stretches, high = _stretches(conn, scope, needed), scope.high
    for _ in range(MAX_STRETCHES):
        if high <= scope.low or len(found) >= most:
            break
        low = await anext(stretches)
        source, values = _holding(scope.kind, needed, low, high)
        n = len(values)
        found += await _read(
            conn,
            f"""
            SELECT ts_rank(words, (SELECT ${n + 1}::text::tsquery), 1), id, {_POST[scope.kind]}
            FROM (SELECT * {source} LIMIT {MAX_STRETCH_ROWS}) AS stretch
            WHERE (${n + 2}::text IS NULL OR words @@ (SELECT ${n + 2}::text::tsquery)) AND (
                ${n + 3}::bigint[] IS NULL OR community_id = ANY (${n + 3}::bigint[])
                OR community_id NOT IN (SELECT id FROM communities WHERE type = 'private')
            )
            ORDER BY id DESC LIMIT ${n + 4}
            """,
            *values,
            relevance,
            None if query.is_plain else query.tsquery,
            scope.private,
            most - len(found),
        )
        high = low
    return found


async def _stretches(conn: Connection, scope: Scope, needed: Sequence[str]) -> AsyncIterator[int]:
    """Where each stretch begins, newest first. One look at the samples usually serves them all."""

    async def sampled(one_in: int, low: int, high: int, reach: int) -> list[int]:
        source, values = _holding(scope.kind, [*needed, labels.sample(one_in)], low, high)
        statement = f"SELECT id {source} ORDER BY id + 0 DESC LIMIT {reach * MAX_STRETCHES}"
        return [row[0] for row in await conn.fetch(statement, *values)]

    (thin, thick), (thin_reach, thick_reach) = labels.SAMPLES, SAMPLED
    marks, high = await sampled(thin, scope.low, scope.high, thin_reach), scope.high
    while True:
        older = [id_ for id_ in marks if id_ < high]
        low = older[thin_reach - 1] if len(older) >= thin_reach else scope.low
        starts = (await sampled(thick, low, high, thick_reach))[thick_reach - 1 :: thick_reach] or [low]
        for start in starts:
            yield start
        high = starts[-1]


async def by_score(sql: Sql, kind: Kind, matches: Sequence[Match]) -> list[Match]:
    """The same items, with their scores as their keys."""
    if not matches:
        return []
    return await _read(
        sql,
        f"""
        SELECT ups - downs, t.id, given.post_id FROM unnest($1::bigint[], $2::bigint[]) AS given (id, post_id)
        JOIN {kind} t ON t.id = given.id AND t.{_POST[kind]} = given.post_id
        """,
        [match.id for match in matches],
        [match.post_id for match in matches],
    )


async def _read(sql: Sql, query: str, *values: object) -> list[Match]:
    """As three arrays, which cost far less than a thousand rows."""
    (arrays,) = await sql.fetch(
        f"SELECT array_agg(key), array_agg(id), array_agg(post) FROM ({query}) AS found (key, id, post)",
        *values,
    )
    return list(map(Match, *arrays)) if arrays[0] else []


def _holding(kind: Kind, lexemes: Sequence[str], low: int, high: int) -> tuple[str, list[object]]:
    """SQL for the rows between two ids that hold all these lexemes, and its parameters."""
    source = f"FROM search_{kind} WHERE words @@ (SELECT $1::text::tsquery)"
    if (low, high) == (0, MAX_ID):
        return source, [" & ".join(lexemes)]
    periods = labels.covering(low, min(high, labels.end_of_longest_period(first_id_at(time.time() + 86_400))))
    # A condition of its own, so that the index skips ahead in the longer list. The sums rule out the primary key.
    return (
        f"{source} AND words @@ (SELECT $2::text::tsquery) AND id + 0 >= $3 AND id + 0 < $4",
        [" & ".join(lexemes), " | ".join(periods), low, high],
    )
