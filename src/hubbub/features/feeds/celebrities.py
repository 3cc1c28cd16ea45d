"""Authors with so many followers that their posts are merged in on read, rather than pushed."""

from collections.abc import Mapping

from hubbub.features.feeds.timelines import OUTLIVED_SECONDS
from hubbub.infra.postgres import Connection

# A celebrity stays one down to this share of the threshold, so that nobody flips with every follow.
STAYS_ABOVE = 0.8


def is_celebrity(followers: int, threshold: int, *, was: bool) -> bool:
    return followers >= (threshold * STAYS_ABOVE if was else threshold)


async def decide(conn: Connection, followers: Mapping[int, int], threshold: int) -> set[int]:
    """Which of these authors are celebrities. It matters only when they post, so it is settled then."""
    were = set(
        await conn.fetchval(
            """
            SELECT ARRAY(
                SELECT account_id FROM celebrities
                WHERE account_id = ANY ($1::bigint[]) AND pulled_until = 'infinity'
            )
            """,
            list(followers),
        )
    )
    are = {id_ for id_, count in followers.items() if is_celebrity(count, threshold, was=id_ in were)}
    if changed := sorted(are ^ were):
        await conn.execute(
            """
            INSERT INTO celebrities (account_id, pulled_until)
            SELECT id, CASE WHEN risen THEN 'infinity' ELSE now() + make_interval(secs => $3) END
            FROM unnest($1::bigint[], $2::bool[]) AS change (id, risen)
            ON CONFLICT (account_id) DO UPDATE SET pulled_until = excluded.pulled_until
            """,
            changed,
            [id_ in are for id_ in changed],
            OUTLIVED_SECONDS,
        )
    return are


async def forget(conn: Connection, account_ids: list[int]) -> None:
    await conn.execute("DELETE FROM celebrities WHERE account_id = ANY ($1::bigint[])", account_ids)
