"""An item's ups and downs: its imported base, and the votes that count."""

from collections.abc import Sequence

from hubbub.features.health.models import Structure
from hubbub.features.health.tables import TableCheck
from hubbub.features.things import changes
from hubbub.features.things.models import Ref
from hubbub.infra.postgres import Connection, Row
from hubbub.infra.stores import Stores


def _describe(row: Row) -> str:
    post_id, comment_id, ups, downs, true_ups, true_downs = row
    return f"{Ref(post_id, comment_id).public_id} has {ups} up and {downs} down; its votes make {true_ups} and {true_downs}"


async def _mend(_: Stores, conn: Connection, rows: list[Row]) -> None:
    await changes.add_votes(conn, [(*row[:2], row[4] - row[2], row[5] - row[3], 0) for row in rows])


def _check(table: str, key: Sequence[str], ref: str) -> TableCheck:
    differences = f"""
        SELECT {ref}, ups, downs, true_ups, true_downs FROM {{stretch}}, LATERAL (
            SELECT greatest(base_score, 0) + count(*) FILTER (WHERE direction = 1) AS true_ups,
                greatest(-base_score, 0) + count(*) FILTER (WHERE direction = -1) AS true_downs
            FROM item_votes v WHERE (v.post_id, v.comment_id) = ({ref}) AND counts
        ) counted WHERE (ups, downs) <> (true_ups, true_downs)
    """
    return TableCheck(table, key, 2000, differences, _describe, _mend)


STRUCTURES = [
    Structure("post scores", _check("posts", ["id"], "t.id, 0::bigint")),
    Structure("comment scores", _check("comments", ["post_id", "id"], "t.post_id, t.id")),
]
