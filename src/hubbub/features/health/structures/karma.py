"""Karma: the imported scores of an account's items, and the votes on them that count and earn it."""

from hubbub.features.accounts import store as accounts
from hubbub.features.health.models import Structure
from hubbub.features.health.tables import TableCheck
from hubbub.infra.postgres import Connection, Row
from hubbub.infra.stores import Stores


def _earned(table: str, ref: str) -> str:
    return f"""(
        SELECT coalesce(sum(base_score + (
            SELECT coalesce(sum(direction), 0) FROM item_votes v
            WHERE (v.post_id, v.comment_id) = ({ref}) AND counts AND earns_karma
        )), 0)::bigint FROM {table} i WHERE author_id = t.id
    )"""


_DIFFERENCES = f"""
    WITH recounted (id, name, posts, comments, true_posts, true_comments) AS MATERIALIZED (
        SELECT id, name,
            coalesce((SELECT posts FROM karma WHERE account_id = t.id), 0),
            coalesce((SELECT comments FROM karma WHERE account_id = t.id), 0),
            {_earned("posts", "i.id, 0::bigint")}, {_earned("comments", "i.post_id, i.id")}
        FROM {{stretch}} WHERE state <> 'deleted'
    )
    SELECT * FROM recounted WHERE (posts, comments) <> (true_posts, true_comments)
"""


def _describe(row: Row) -> str:
    _, name, posts, comments, true_posts, true_comments = row
    return f"u/{name} has {posts} from posts and {comments} from comments; the votes make {true_posts} and {true_comments}"


async def _mend(_: Stores, conn: Connection, rows: list[Row]) -> None:
    await accounts.add_karma(conn, [(row[0], row[4] - row[2], row[5] - row[3]) for row in rows])


STRUCTURES = [Structure("karma", TableCheck("accounts", ["id"], 100, _DIFFERENCES, _describe, _mend))]
