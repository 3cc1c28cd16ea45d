"""How many followers an account has, and how many it follows."""

from hubbub.features.health.models import Structure
from hubbub.features.health.tables import TableCheck
from hubbub.infra.postgres import Connection, Row
from hubbub.infra.stores import Stores

_DIFFERENCES = """
    WITH recounted (id, name, followers, following, true_followers, true_following) AS MATERIALIZED (
        SELECT id, name,
            coalesce((SELECT followers FROM follow_counts WHERE account_id = t.id), 0),
            coalesce((SELECT following FROM follow_counts WHERE account_id = t.id), 0),
            (SELECT count(*) FROM followers WHERE account_id = t.id AND NOT pending),
            (SELECT count(*) FROM following WHERE account_id = t.id AND NOT pending)
        FROM {stretch} WHERE state <> 'deleted'
    )
    SELECT * FROM recounted WHERE (followers, following) <> (true_followers, true_following)
"""


def _describe(row: Row) -> str:
    _, name, followers, following, true_followers, true_following = row
    return f"u/{name} counts {followers} followers and {following} followed; the follows make {true_followers} and {true_following}"


async def _mend(_: Stores, conn: Connection, rows: list[Row]) -> None:
    await conn.executemany(
        """
        INSERT INTO follow_counts AS c (account_id, followers, following) VALUES ($1, $2, $3)
        ON CONFLICT (account_id) DO UPDATE SET followers = c.followers + $2, following = c.following + $3
        """,
        sorted((row[0], row[4] - row[2], row[5] - row[3]) for row in rows),
    )


STRUCTURES = [
    Structure("follow counts", TableCheck("accounts", ["id"], 1000, _DIFFERENCES, _describe, _mend))
]
