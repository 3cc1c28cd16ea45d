"""The counter's copy of the votes, by item, against the votes that accounts cast."""

import time
from operator import itemgetter

from hubbub.core.ids import format_id
from hubbub.features.health.models import Structure
from hubbub.features.health.tables import TableCheck
from hubbub.features.things import store as things
from hubbub.features.things.models import Ref
from hubbub.features.votes import store as votes
from hubbub.features.votes.consumers import apply_totals
from hubbub.infra.events.outbox import RELAYED
from hubbub.infra.postgres import Connection, Row, columns
from hubbub.infra.postgres.fragments import head
from hubbub.infra.stores import Stores

_SAME_VOTE = "(v.post_id, v.comment_id, v.account_id) = (t.post_id, t.comment_id, t.account_id)"
_GIVEN = "unnest($1::bigint[], $2::bigint[], $3::bigint[]) AS t (post_id, comment_id, account_id)"
_KEY = "post_id, comment_id, account_id"


def _twin_in(table: str) -> str:
    """Joins each row of `t` to the same vote in the table, as `twin`."""
    same = f"SELECT direction, version FROM {table} v WHERE {_SAME_VOTE}"
    return f"CROSS JOIN LATERAL {head(same, 'v.account_id', '1')} AS twin"


# The two copies have different shard keys, which rules out an outer join.
# A vote whose event is still waiting is not expected in the copy. The outbox is read only if some vote differs.
# Of the events that are in Kafka, it knows only the posts.
_UNCOPIED = f"""
    WITH t AS MATERIALIZED (SELECT {_KEY}, direction, version FROM {{stretch}}), copied AS MATERIALIZED (
        SELECT {_KEY}, twin.direction = t.direction AND twin.version <= t.version AS agrees
        FROM t {_twin_in("item_votes")}
    ), differing AS MATERIALIZED (
        SELECT {_KEY} FROM t WHERE direction <> 0 EXCEPT SELECT {_KEY} FROM copied
        UNION ALL
        SELECT {_KEY} FROM copied WHERE NOT agrees
    )
    SELECT * FROM differing WHERE post_id NOT IN (
        SELECT unnest(events) FROM outbox WHERE queue = 'counter' AND lane = {RELAYED}
    ) EXCEPT
    SELECT events[i][1], events[i][2], events[i][3] FROM outbox, generate_subscripts(events, 1) AS i
    WHERE queue = 'counter' AND topic = '{votes.CAST}' AND EXISTS (SELECT 1 FROM differing)
"""
_UNCAST = f"""
    WITH t AS MATERIALIZED (SELECT {_KEY} FROM {{stretch}} WHERE direction <> 0)
    SELECT * FROM t EXCEPT SELECT {_KEY} FROM t {_twin_in("votes")}
"""


def _vote(row: Row) -> str:
    return f"the vote of {format_id('u', row[2])} on {Ref(*row[:2]).public_id}"


async def _copy_again(stores: Stores, conn: Connection, rows: list[Row]) -> None:
    """Gives each vote a version above its copy's, and counts it as the counter would."""
    keys = sorted((row[:3] for row in rows), key=itemgetter(2, 0, 1))
    copies = await conn.fetch(
        f"SELECT {_KEY}, version FROM {_GIVEN} {_twin_in('item_votes')}", *columns(keys)
    )
    copied = {row[:3]: row[3] for row in copies}
    renewed = await conn.fetch(
        f"""
        UPDATE votes v SET version = 1 + greatest(version, copied)
        FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::int[]) AS t ({_KEY}, copied) WHERE {_SAME_VOTE}
        RETURNING v.post_id, v.comment_id, v.account_id, direction, version
        """,
        *columns((*key, copied.get(key, 0)) for key in keys),
    )
    items = await things.load(conn, {row[:2] for row in renewed}, with_text=False)
    authors = {id_: item.author_id or 0 for id_, item in items.items()}
    now = int(time.time() * 1000)
    if events := [(*row[:4], 0, authors.get(row[1] or row[0], 0), 0, now, row[4]) for row in renewed]:
        checks_on = stores.settings.vote_checks == "on"
        await apply_totals(conn, await votes.copy_by_item(conn, events, checks_on=checks_on))


async def _drop_copies(_: Stores, conn: Connection, rows: list[Row]) -> None:
    """Scores and karma are recounted next."""
    await conn.execute(
        f"DELETE FROM item_votes v USING {_GIVEN} WHERE {_SAME_VOTE}", *columns(row[:3] for row in rows)
    )


STRUCTURES = [
    Structure(
        "votes",
        TableCheck(
            "votes",
            ("account_id", "post_id", "comment_id"),
            5000,
            _UNCOPIED,
            lambda row: f"{_vote(row)} is not counted as it was cast",
            _copy_again,
        ),
    ),
    Structure(
        "counted votes",
        TableCheck(
            "item_votes",
            ("post_id", "comment_id", "account_id"),
            5000,
            _UNCAST,
            lambda row: f"{_vote(row)} is counted but was never cast",
            _drop_copies,
        ),
    ),
]
