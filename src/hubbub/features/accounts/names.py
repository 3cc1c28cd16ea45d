"""Names that are unique in any letter case. Each kind has a table of its own, whose key holds that."""

from typing import Literal

from hubbub.core.errors import Conflict
from hubbub.features.accounts.rules import name_key
from hubbub.infra.postgres import Connection

_FIELDS = {"account": "username", "community": "name"}


async def reserve(conn: Connection, kind: Literal["account", "community"], name: str, id_: int) -> None:
    query = (
        f"INSERT INTO {kind}_names (name, {kind}_id) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING true"
    )
    if not await conn.fetchval(query, name_key(name), id_):
        raise Conflict(f"The {_FIELDS[kind]} {name} is taken.", field=_FIELDS[kind])
