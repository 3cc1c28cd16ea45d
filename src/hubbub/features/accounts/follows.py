"""SQL for follows: both copies of each, and the counts. The caller has authorised the change."""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from hubbub.features.accounts import store as accounts
from hubbub.infra.postgres import Connection, Sql, columns

# Topics. Each event is (the account followed, the follower).
FOLLOWED = "account_followed"
REQUESTED = "follow_requested"
APPROVED = "follow_approved"
# (account,): its follows and preferences are gone, and what was derived from them must go too.
FORGOTTEN = "account_forgotten"

Pair: TypeAlias = tuple[int, int]  # (follower, followed)
Side = Literal["followers", "following"]


class Counts(NamedTuple):
    followers: int = 0
    following: int = 0


async def lock(conn: Connection, *account_ids: int) -> None:
    """Makes changes to these accounts' follows, blocks and privacy take turns."""
    await conn.execute(
        """
        INSERT INTO follow_counts (account_id) SELECT unnest($1::bigint[])
        ON CONFLICT (account_id) DO UPDATE SET version = follow_counts.version WHERE false
        """,
        sorted(set(account_ids)),
    )


async def add_many(conn: Connection, pairs: Iterable[Pair], *, pending: bool = False) -> list[Pair]:
    """Adds (follower, followed) pairs and returns the new ones. Repeats and self-follows are skipped.

    It emits no event, and grants no access to a private profile.
    """
    wanted = sorted({(follower, followed) for follower, followed in pairs if follower != followed})
    if not wanted:
        return []
    rows = await conn.fetch(
        """
        WITH added AS (
            INSERT INTO following (account_id, other_id, pending)
            SELECT *, $3::bool FROM unnest($1::bigint[], $2::bigint[]) ON CONFLICT DO NOTHING RETURNING *
        )
        INSERT INTO followers (account_id, other_id, created_at, pending)
        SELECT other_id, account_id, created_at, pending FROM added ORDER BY 1, 2
        RETURNING other_id, account_id
        """,
        *columns(wanted),
        pending,
    )
    added = [(row[0], row[1]) for row in rows]
    await _count(conn, [] if pending else added, 1)
    await accounts.touch(conn, *{follower for follower, _ in added})
    return added


async def remove_many(conn: Connection, pairs: Collection[Pair], *, only_pending: bool = False) -> list[Pair]:
    """Removes follows and requests, and returns those that were there."""
    if not pairs:
        return []
    rows = await conn.fetch(
        """
        WITH removed AS (
            DELETE FROM following USING unnest($1::bigint[], $2::bigint[]) AS pair (follower, followed)
            WHERE (account_id, other_id) = (follower, followed) AND (pending OR NOT $3)
            RETURNING follower, followed
        )
        DELETE FROM followers USING removed WHERE (account_id, other_id) = (followed, follower)
        RETURNING follower, followed, pending
        """,
        *columns(sorted(pairs)),
        only_pending,
    )
    await _count(conn, [(row[0], row[1]) for row in rows if not row[2]], -1)
    await accounts.touch(conn, *{row[0] for row in rows})
    return [(row[0], row[1]) for row in rows]


async def _count(conn: Connection, pairs: list[Pair], step: int) -> None:
    following = Counter(follower for follower, _ in pairs)
    followers = Counter(followed for _, followed in pairs)
    changes = [(id_, step * followers[id_], step * following[id_]) for id_ in sorted(following | followers)]
    if changes:
        await conn.execute(
            """
            INSERT INTO follow_counts AS c (account_id, followers, following, version)
            SELECT *, (following <> 0)::int
            FROM unnest($1::bigint[], $2::int[], $3::int[]) AS change (account_id, followers, following)
            ON CONFLICT (account_id) DO UPDATE SET followers = c.followers + excluded.followers,
                following = c.following + excluded.following, version = c.version + excluded.version
            """,
            *columns(changes),
        )


async def counts_of_one(sql: Sql, account_id: int) -> Counts:
    return (await counts_of(sql, [account_id]))[account_id]


async def counts_of(sql: Sql, account_ids: Collection[int]) -> dict[int, Counts]:
    rows = await sql.fetch(
        "SELECT account_id, followers, following FROM follow_counts WHERE account_id = ANY ($1::bigint[])",
        account_ids,
    )
    return dict.fromkeys(account_ids, Counts()) | {row[0]: Counts(row[1], row[2]) for row in rows}


async def most_followed(sql: Sql, limit: int) -> list[int]:
    rows = await sql.fetch(
        """
        SELECT account_id FROM follow_counts WHERE followers > 0
        ORDER BY followers DESC, account_id DESC LIMIT $1
        """,
        limit,
    )
    return [row[0] for row in rows]


async def newest(
    sql: Sql, account_id: int, side: Side, *, pending: bool, below: tuple[datetime, int], limit: int
) -> list[tuple[datetime, int]]:
    """(since when, the other account), falling."""
    rows = await sql.fetch(
        f"""
        SELECT created_at, other_id FROM {side}
        WHERE account_id = $1 AND pending = $2 AND (created_at, other_id) < ($3, $4)
        ORDER BY created_at DESC, other_id DESC LIMIT $5
        """,
        account_id,
        pending,
        *below,
        limit,
    )
    return [(row[0], row[1]) for row in rows]


async def others(sql: Sql, account_id: int, side: Side, *, pending: bool) -> list[int]:
    ids: list[int] = await sql.fetchval(
        f"SELECT ARRAY(SELECT other_id FROM {side} WHERE account_id = $1 AND pending = $2)",
        account_id,
        pending,
    )
    return ids


async def followers_of(sql: Sql, account_ids: Collection[int]) -> dict[int, list[int]]:
    """All of them, so for accounts known to have few."""
    rows = await sql.fetch(
        """
        SELECT account_id, array_agg(other_id) FROM followers
        WHERE account_id = ANY ($1::bigint[]) AND NOT pending GROUP BY account_id
        """,
        account_ids,
    )
    return {row[0]: row[1] for row in rows}


async def followers_after(sql: Sql, account_id: int, after_id: int, limit: int) -> list[int]:
    """By rising id."""
    ids: list[int] = await sql.fetchval(
        """
        SELECT ARRAY(
            SELECT other_id FROM followers WHERE account_id = $1 AND other_id > $2 AND pending IS NOT TRUE
            ORDER BY other_id LIMIT $3
        )
        """,
        account_id,
        after_id,
        limit,
    )
    return ids
