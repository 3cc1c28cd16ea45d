"""SQL for the two copies of every vote: by account, written by requests, and by item, by the counter."""

from collections.abc import Iterable, Sequence

from hubbub.features.things.models import Ref
from hubbub.infra.events import partition_of
from hubbub.infra.events.outbox import append_sql
from hubbub.infra.postgres import Connection, Row, Sql, columns

# (post, comment, account, direction, version, 1 if it earns the author karma)
CAST = "vote_cast"

_EVENTS = """
    SELECT part, array_agg(ARRAY[post_id, comment_id, account_id, stored.direction, version, earns_karma])
    FROM stored JOIN given USING (account_id, post_id, comment_id) GROUP BY part
"""
_CAST = f"""
    WITH given (account_id, post_id, comment_id, direction, earns_karma, part) AS (
        SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::smallint[], $5::int[], $6::int[])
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


def totals_sql(change: str) -> str:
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


_COPY = totals_sql("""
    INSERT INTO item_votes (post_id, comment_id, account_id, direction, version, earns_karma)
    SELECT DISTINCT ON (post_id, comment_id, account_id)
        post_id, comment_id, account_id, direction, version, earns_karma = 1
    FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::smallint[], $5::int[], $6::int[])
        AS event (post_id, comment_id, account_id, direction, version, earns_karma)
    ORDER BY post_id, comment_id, account_id, version DESC
    ON CONFLICT (post_id, comment_id, account_id) DO UPDATE
    SET direction = excluded.direction, version = excluded.version
    WHERE excluded.version > item_votes.version
""")


async def cast(sql: Sql, votes: Iterable[tuple[int, int, int, int, int]]) -> None:
    """Stores (account, post, comment, direction, earns karma) votes and their events in one statement.

    Rows go in key order, so that two processes' batches cannot deadlock.
    """
    if rows := [(*vote, partition_of(vote[1])) for vote in sorted(votes)]:
        await sql.execute(_CAST, *columns(rows))


async def copy_by_item(conn: Connection, events: Iterable[Sequence[int]]) -> list[Row]:
    return await conn.fetch(_COPY, *columns(events))


async def insert_authors_vote(conn: Connection, author_id: int, ref: Ref) -> None:
    """Both copies at once, to match the one upvote that a new item starts with."""
    await conn.execute(
        """
        WITH by_account AS (
            INSERT INTO votes (account_id, post_id, comment_id, direction) VALUES ($1, $2, $3, 1)
        )
        INSERT INTO item_votes (account_id, post_id, comment_id, direction, earns_karma)
        VALUES ($1, $2, $3, 1, false)
        """,
        author_id,
        *ref,
    )
