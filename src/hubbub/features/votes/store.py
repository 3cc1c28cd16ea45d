"""SQL for the two copies of every vote: by account, written by requests, and by item, by the counter."""

from collections.abc import Collection, Iterable, Sequence

from hubbub.features.things.models import Ref
from hubbub.infra.events import partition_of
from hubbub.infra.events.outbox import append_sql
from hubbub.infra.postgres import Connection, Row, Sql, Write, columns

# Both are (post, comment, account, direction, community, author or 0, network or 0, Unix milliseconds, version).
CAST = "vote_cast"
COUNTED = "votes_counted"  # The counter passes each batch on, so that a request appends only one event.
# (post, comment, account): what decides whether this vote counts may have changed.
REVIEWED = "vote_reviewed"

_EVENTS = """
    SELECT part, array_agg(ARRAY[
        post_id, comment_id, account_id, stored.direction, community_id, author_id, network,
        (date_part('epoch', now()) * 1000)::bigint, version
    ])
    FROM stored JOIN given USING (account_id, post_id, comment_id) GROUP BY part
"""
_CAST = f"""
    WITH given (account_id, post_id, comment_id, direction, community_id, author_id, network, part) AS (
        SELECT * FROM unnest(
            $1::bigint[], $2::bigint[], $3::bigint[], $4::smallint[], $5::bigint[], $6::bigint[], $7::bigint[],
            $8::int[]
        )
    ), stored AS (
        INSERT INTO votes (account_id, post_id, comment_id, direction)
        SELECT account_id, post_id, comment_id, direction FROM given
        ON CONFLICT (account_id, post_id, comment_id) DO UPDATE
        SET direction = excluded.direction, version = votes.version + 1
        WHERE votes.direction <> excluded.direction
        RETURNING *
    )
    {append_sql(f"'{CAST}'", _EVENTS)}
"""


def _unflagged(vote: str) -> str:
    """Whether no flag on its voter covers a vote. $1 says whether the vote checks' flags are enforced."""
    return f"""NOT EXISTS (
        SELECT FROM voter_flags f
        WHERE f.account_id = {vote}.account_id AND (by_admin OR $1) AND {vote}.cast_at BETWEEN since AND until
    )"""


def _with_totals(change: str) -> str:
    """Wraps an INSERT or UPDATE of `item_votes` so that it returns what `add_votes` takes.

    The differences come from each row's old and new values, so a row that did not change adds nothing.
    """
    return f"""
        WITH changed AS (
            {change}
            RETURNING new.post_id, new.comment_id,
                coalesce(old.direction * old.counts::int, 0) AS was,
                new.direction * new.counts::int AS now,
                coalesce(old.earns_karma::int, 0) AS earned,
                new.earns_karma::int AS earns
        )
        SELECT post_id, comment_id,
            sum((now = 1)::int - (was = 1)::int), sum((now = -1)::int - (was = -1)::int),
            sum(now * earns - was * earned)
        FROM changed WHERE (now, earns) <> (was, earned) GROUP BY post_id, comment_id
    """


_COPY = _with_totals(f"""
    INSERT INTO item_votes (post_id, comment_id, account_id, direction, version, earns_karma, cast_at, counts)
    SELECT *, {_unflagged("latest")} FROM (
        SELECT DISTINCT ON (post_id, comment_id, account_id)
            post_id, comment_id, account_id, direction, version, author_id <> account_id,
            to_timestamp(milliseconds / 1000::float8) AS cast_at
        FROM unnest($2::bigint[], $3::bigint[], $4::bigint[], $5::smallint[], $6::bigint[], $7::bigint[], $8::int[])
            AS event (post_id, comment_id, account_id, direction, author_id, milliseconds, version)
        ORDER BY post_id, comment_id, account_id, version DESC
    ) AS latest
    ON CONFLICT (post_id, comment_id, account_id) DO UPDATE
    SET direction = excluded.direction, version = excluded.version, cast_at = excluded.cast_at,
        counts = coalesce(item_votes.ruling, excluded.counts)
    WHERE excluded.version > item_votes.version
""")
_REVIEW = _with_totals(f"""
    UPDATE item_votes v SET counts = NOT counts, verdict_version = verdict_version + 1
    FROM unnest($2::bigint[], $3::bigint[], $4::bigint[]) AS given (post, comment, account)
    WHERE (post_id, comment_id, account_id) = (post, comment, account)
        AND counts <> coalesce(ruling, {_unflagged("v")})
""")


async def cast(sql: Sql, votes: Iterable[Sequence[int]]) -> None:
    """Stores (account, post, comment, direction, community, author, network) and its event, in one statement.

    Rows go in key order, so that two processes' batches cannot deadlock.
    """
    if rows := [(*vote, partition_of(vote[1])) for vote in sorted(map(tuple, votes))]:
        await sql.execute(_CAST, *columns(rows))


async def copy_by_item(conn: Connection, events: Sequence[Sequence[int]], *, checks_on: bool) -> list[Row]:
    post, comment, account, direction, _, author, _, milliseconds, version = columns(events)
    return await conn.fetch(
        _COPY, checks_on, post, comment, account, direction, author, milliseconds, version
    )


async def review(conn: Connection, events: Sequence[Sequence[int]], *, checks_on: bool) -> list[Row]:
    return await conn.fetch(_REVIEW, checks_on, *columns({tuple(event) for event in events}))


def authors_votes(items: Collection[tuple[int, int, int]]) -> list[Write]:
    """Each item is (author, post, comment). Both copies at once, to match the upvote that it starts with."""
    key, values = "account_id, post_id, comment_id", columns(items)
    given = "unnest($1::bigint[], $2::bigint[], $3::bigint[])"
    return [
        Write(f"INSERT INTO votes ({key}, direction) SELECT *, 1 FROM {given}", values),
        Write(
            f"INSERT INTO item_votes ({key}, direction, earns_karma) SELECT *, 1, false FROM {given}", values
        ),
    ]


async def doubted(sql: Sql, ref: Ref, limit: int | None) -> list[Row]:
    """(account, direction, cast at, counts, ruling, signals) of an item's flagged, voided or ruled votes."""
    return await sql.fetch(
        """
        SELECT v.account_id, direction, cast_at, counts, ruling, coalesce(signals, '{}') FROM item_votes v
        LEFT JOIN voter_flags f ON f.account_id = v.account_id AND NOT by_admin AND cast_at BETWEEN since AND until
        WHERE (post_id, comment_id) = ($1, $2) AND direction <> 0
            AND (NOT counts OR ruling IS NOT NULL OR signals IS NOT NULL)
        ORDER BY cast_at LIMIT $3
        """,
        *ref,
        limit,
    )


async def set_ruling(conn: Connection, ref: Ref, account_ids: Sequence[int], counts: bool | None) -> None:
    await conn.execute(
        "UPDATE item_votes SET ruling = $4 WHERE (post_id, comment_id) = ($1, $2) AND account_id = ANY ($3::bigint[])",
        *ref,
        account_ids,
        counts,
    )
