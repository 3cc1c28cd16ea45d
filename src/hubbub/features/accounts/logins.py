"""An account's logins and API tokens. Both are sessions; a token is one with a name."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from hubbub.core import text
from hubbub.core.errors import Conflict, NotFound
from hubbub.features.accounts import store, tokens
from hubbub.features.accounts.tokens import Credential
from hubbub.infra.postgres import Connection, Database, Sql

MAX_LOGINS = 200
MAX_TOKENS = 50
MAX_TOKEN_NAME = 60

# Each mark comes before those that its user agents also claim: Edge says Chrome, and Chrome says Safari.
_BROWSERS = {"Edg": "Edge", "Firefox": "Firefox", "FxiOS": "Firefox", "Chrome": "Chrome", "Safari": "Safari"}
_SYSTEMS = {
    "Android": "Android",
    "iPhone": "iPhone",
    "iPad": "iPad",
    "Windows": "Windows",
    "Macintosh": "macOS",
    "Linux": "Linux",
}
_ID = "encode(substr(token_hash, 1, 8), 'hex')"


class Session(Struct, frozen=True):
    id: str
    kind: Literal["login", "token"]
    name: str
    created_at: datetime
    current: bool


def client_of(user_agent: str) -> str:
    """Enough to tell one's logins apart, and no more."""
    found = (
        next((name for mark, name in names.items() if mark in user_agent), "")
        for names in (_BROWSERS, _SYSTEMS)
    )
    return " on ".join(filter(None, found))


async def open_login(conn: Connection, account_id: int, client: str) -> str:
    """Past MAX_LOGINS, the oldest ends."""
    await conn.execute(
        """
        DELETE FROM sessions WHERE account_id = $1 AND token_hash = ANY (ARRAY(
            SELECT token_hash FROM sessions WHERE account_id = $1 AND NOT attrs ? 'name' AND app_id IS NULL
            ORDER BY created_at DESC OFFSET $2
        ))
        """,
        account_id,
        MAX_LOGINS - 1,
    )
    return await tokens.open_session(conn, account_id, client=client or None)


async def create_token(sql: Sql, caller: Credential, name: str) -> str:
    name = text.line("name", name, most=MAX_TOKEN_NAME, required=True)
    if sum(session.kind == "token" for session in await sessions_of(sql, caller)) >= MAX_TOKENS:
        raise Conflict(f"An account has at most {MAX_TOKENS} API tokens. Revoke one first.", field="name")
    return await tokens.open_session(sql, caller.account_id, name=name)


async def sessions_of(sql: Sql, caller: Credential) -> list[Session]:
    rows = await sql.fetch(
        f"""
        SELECT {_ID}, CASE WHEN attrs ? 'name' THEN 'token' ELSE 'login' END,
            coalesce(attrs ->> 'name', attrs ->> 'client', 'An app'), created_at, token_hash = $2
        FROM sessions WHERE account_id = $1 AND app_id IS NULL ORDER BY created_at DESC
        """,
        *caller,
    )
    return [Session(*row) for row in rows]


async def revoke(sql: Sql, account_id: int, session_id: str) -> None:
    query = f"DELETE FROM sessions WHERE account_id = $1 AND {_ID} = $2 RETURNING true"
    if not session_id.isalnum() or not await sql.fetchval(query, account_id, session_id):
        raise NotFound("login or token")


async def end_other_logins(db: Database, caller: Credential) -> None:
    """What apps were allowed ends too, since any of those logins could have allowed it. API tokens stay."""
    query = "DELETE FROM sessions WHERE account_id = $1 AND token_hash <> $2 AND NOT attrs ? 'name'"
    async with db.transaction() as conn:
        await store.lock_password_hash(conn, caller.account_id)
        await conn.execute(query, *caller)


async def replace_password(conn: Connection, account_id: int, password_hash: str, keep: bytes = b"") -> None:
    """Ends all that the old password could have obtained: logins, API tokens, apps' grants and links."""
    await store.set_password_hash(conn, account_id, password_hash)
    await tokens.close_all_sessions(conn, account_id, keep=keep)
    await tokens.revoke_all_tickets(conn, account_id)
