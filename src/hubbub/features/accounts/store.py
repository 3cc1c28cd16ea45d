"""SQL for accounts and karma."""

from collections.abc import Collection, Iterable

from hubbub.core.attrs import AttrsReader, to_json
from hubbub.core.errors import NotFound
from hubbub.core.ids import time_of
from hubbub.features.accounts.models import Account, AccountAttrs, AccountState, Karma
from hubbub.features.accounts.names import reserve
from hubbub.features.accounts.rules import name_key
from hubbub.infra.postgres import Connection, Sql, columns

# Longer than any shared copy or cached card can live.
UNCACHED_SECONDS = 2.5

read_attrs = AttrsReader(AccountAttrs)


async def by_ids(sql: Sql, ids: Collection[int]) -> dict[int, Account]:
    """Deleted accounts are left out."""
    if not ids:
        return {}
    rows = await sql.fetch(
        """
        SELECT id, name, state, is_admin, created_at, attrs, version FROM accounts
        WHERE id = ANY ($1::bigint[]) AND state <> 'deleted'
        """,
        ids,
    )
    return {
        id_: Account(id_, name, state, is_admin, created_at, read_attrs(attrs), version)
        for id_, name, state, is_admin, created_at, attrs, version in rows
    }


async def with_id(sql: Sql, account_id: int) -> Account | None:
    return (await by_ids(sql, [account_id])).get(account_id)


async def find(sql: Sql, name: str) -> Account | None:
    account_id = await sql.fetchval("SELECT account_id FROM account_names WHERE name = $1", name_key(name))
    return None if account_id is None else await with_id(sql, account_id)


async def by_name(sql: Sql, name: str) -> Account:
    account = await find(sql, name)
    if account is None:
        raise NotFound("user")
    return account


async def insert(
    conn: Connection, account_id: int, name: str, password_hash: str | None, state: AccountState = "active"
) -> None:
    await reserve(conn, "account", name, account_id)
    await conn.execute(
        "INSERT INTO accounts (id, name, password_hash, state, created_at) VALUES ($1, $2, $3, $4, $5)",
        account_id,
        name,
        password_hash,
        state,
        time_of(account_id),
    )


async def password_hash_of(sql: Sql, account_id: int) -> str | None:
    stored: str | None = await sql.fetchval("SELECT password_hash FROM accounts WHERE id = $1", account_id)
    return stored


async def lock_password_hash(conn: Connection, account_id: int) -> str | None:
    """Holds off a change of password until the transaction ends."""
    query = "SELECT password_hash FROM accounts WHERE id = $1 FOR NO KEY UPDATE"
    stored: str | None = await conn.fetchval(query, account_id)
    return stored


async def set_password_hash(conn: Connection, account_id: int, password_hash: str) -> None:
    await conn.execute("UPDATE accounts SET password_hash = $2 WHERE id = $1", account_id, password_hash)


async def discard(conn: Connection, account_ids: Collection[int]) -> None:
    """For accounts that never took part: their names become free again."""
    await conn.execute(
        """
        WITH discarded AS (
            UPDATE accounts SET state = 'deleted', name = '', password_hash = NULL, attrs = '{}'
            WHERE id = ANY ($1::bigint[]) RETURNING old.name
        )
        DELETE FROM account_names WHERE name = ANY (ARRAY(SELECT lower(name COLLATE "C") FROM discarded))
        """,
        account_ids,
    )
    await touch(conn, *account_ids)


async def has_admin(sql: Sql) -> bool:
    return bool(
        await sql.fetchval("SELECT EXISTS (SELECT 1 FROM accounts WHERE is_admin AND state = 'active')")
    )


async def set_admin(conn: Connection, account_id: int, is_admin: bool) -> None:
    await conn.execute("UPDATE accounts SET is_admin = $2 WHERE id = $1", account_id, is_admin)
    await touch(conn, account_id)


async def set_state(conn: Connection, account_ids: Collection[int], state: AccountState) -> None:
    await conn.execute("UPDATE accounts SET state = $2 WHERE id = ANY ($1::bigint[])", account_ids, state)
    await touch(conn, *account_ids)


async def update_attrs(conn: Connection, account_id: int, **changes: object) -> None:
    await conn.execute(
        "UPDATE accounts SET attrs = attrs || $2::jsonb WHERE id = $1", account_id, to_json(changes)
    )
    await touch(conn, account_id)


async def touch(conn: Connection, *account_ids: int) -> None:
    """Makes these accounts' next requests reload their Viewer and pass by every cache.

    Call it in any transaction that changes what a Viewer holds, or that its maker must see at once.
    """
    await conn.execute(
        """
        UPDATE accounts SET version = version + 1,
            uncached_until = statement_timestamp() + make_interval(secs => $2)
        WHERE id = ANY ($1::bigint[])
        """,
        account_ids,
        UNCACHED_SECONDS,
    )


async def karma_of(sql: Sql, account_id: int) -> Karma:
    row = await sql.fetchrow("SELECT posts, comments FROM karma WHERE account_id = $1", account_id)
    return Karma(*row) if row else Karma()


async def add_karma(conn: Connection, changes: Iterable[tuple[int, int, int]]) -> None:
    """Each change is (account, post karma, comment karma). An account may come more than once."""
    if rows := columns(changes):
        await conn.execute(
            """
            INSERT INTO karma (account_id, posts, comments)
            SELECT account_id, sum(posts), sum(comments)
            FROM unnest($1::bigint[], $2::bigint[], $3::bigint[]) AS change (account_id, posts, comments)
            GROUP BY account_id ORDER BY account_id
            ON CONFLICT (account_id) DO UPDATE
            SET posts = karma.posts + excluded.posts, comments = karma.comments + excluded.comments
            """,
            *rows,
        )
