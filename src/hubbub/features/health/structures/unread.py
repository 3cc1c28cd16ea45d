"""How many unread notices an account has."""

from hubbub.features.health.models import Structure
from hubbub.features.health.tables import TableCheck
from hubbub.infra.postgres import Connection, Row
from hubbub.infra.stores import Stores

_DIFFERENCES = """
    SELECT id, unread, counted, name
    FROM {stretch}, LATERAL (SELECT count(*) AS counted FROM notices WHERE account_id = t.id AND NOT is_read) n
    WHERE unread <> counted AND state <> 'deleted'
"""


def _describe(row: Row) -> str:
    return f"u/{row[3]} counts {row[1]} unread notices and has {row[2]}"


async def _mend(_: Stores, conn: Connection, rows: list[Row]) -> None:
    await conn.executemany(
        "UPDATE accounts SET unread = unread + $2 WHERE id = $1",
        sorted((row[0], row[2] - row[1]) for row in rows),
    )


STRUCTURES = [
    Structure("unread counts", TableCheck("accounts", ["id"], 2000, _DIFFERENCES, _describe, _mend))
]
