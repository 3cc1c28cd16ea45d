"""Karma: the imported scores of an account's items, and the votes on them that count and earn it."""

from hubbub.features.accounts import store as accounts
from hubbub.features.health.models import Structure
from hubbub.features.health.tables import TableCheck
from hubbub.infra.postgres import Connection, Row
from hubbub.infra.stores import Stores


def _earned(table: str, ref: str) -> str:
    return f"""(
        SELECT author_id, base_score + (
            SELECT coalesce(sum(direction), 0) FROM item_votes v
            WHERE (v.post_id, v.comment_id) = ({ref}) AND counts AND earns_karma
        ) AS earned FROM {table} i WHERE author_id > $1 AND author_id <= $2
    ) AS items"""


# Items are not keyed by their author, so each side is summed by itself.
_DIFFERENCES = f"""
    WITH recounted (id, name, posts, comments, true_posts, true_comments) AS MATERIALIZED (
        SELECT id, max(name), sum(posts)::bigint, sum(comments)::bigint,
            sum(true_posts)::bigint, sum(true_comments)::bigint
        FROM (
            SELECT id, name, 0, 0, 0, 0 FROM {{stretch}} WHERE state <> 'deleted'
            UNION ALL
            SELECT account_id, NULL, posts, comments, 0, 0 FROM karma WHERE account_id > $1 AND account_id <= $2
            UNION ALL
            SELECT author_id, NULL, 0, 0, sum(earned), 0 FROM {_earned("posts", "i.id, 0::bigint")} GROUP BY 1
            UNION ALL
            SELECT author_id, NULL, 0, 0, 0, sum(earned) FROM {_earned("comments", "i.post_id, i.id")} GROUP BY 1
        ) AS sides (id, name, posts, comments, true_posts, true_comments) GROUP BY id
    )
    SELECT * FROM recounted WHERE name IS NOT NULL AND (posts, comments) <> (true_posts, true_comments)
"""


def _describe(row: Row) -> str:
    _, name, posts, comments, true_posts, true_comments = row
    return f"u/{name} has {posts} from posts and {comments} from comments; the votes make {true_posts} and {true_comments}"


async def _mend(_: Stores, conn: Connection, rows: list[Row]) -> None:
    await accounts.add_karma(conn, [(row[0], row[4] - row[2], row[5] - row[3]) for row in rows])


STRUCTURES = [Structure("karma", TableCheck("accounts", ["id"], 100, _DIFFERENCES, _describe, _mend))]
