"""Entries are appended in the transaction of the action they record, and never changed."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from hubbub.infra.postgres import Connection, Sql, columns


class Action(Struct, frozen=True):
    community_id: int
    moderator_id: int | None  # None when the site itself acted.
    action: str
    reason: str = ""
    post_id: int | None = None
    comment_id: int | None = None
    account_id: int | None = None


class Entry(Struct, frozen=True):
    id: int
    created_at: datetime
    what: Action


_ACTION = "community_id, moderator_id, action, reason, post_id, comment_id, account_id"


async def append(conn: Connection, actions: Iterable[Action]) -> None:
    rows = [[getattr(action, field) for field in Action.__struct_fields__] for action in actions]
    if rows:
        await conn.execute(
            f"""
            INSERT INTO mod_log ({_ACTION}) SELECT * FROM unnest(
                $1::bigint[], $2::bigint[], $3::text[], $4::text[], $5::bigint[], $6::bigint[], $7::bigint[]
            )
            """,
            *columns(rows),
        )


async def newest(
    sql: Sql,
    community_id: int,
    *,
    before: int,
    limit: int,
    action: str | None = None,
    moderator_id: int | None = None,
    account_id: int | None = None,
) -> list[Entry]:
    asked = {"action": action, "moderator_id": moderator_id, "account_id": account_id}
    filters = {column: value for column, value in asked.items() if value is not None}
    # One statement for each set of filters, so that each is planned for its own index.
    where = "".join(f" AND {column} = ${n}" for n, column in enumerate(filters, start=4))
    rows = await sql.fetch(
        f"""
        SELECT id, created_at, {_ACTION} FROM mod_log
        WHERE community_id = $1 AND id < $2{where} ORDER BY id DESC LIMIT $3
        """,
        community_id,
        before,
        limit,
        *filters.values(),
    )
    return [Entry(id_, created_at, Action(*what)) for id_, created_at, *what in rows]
