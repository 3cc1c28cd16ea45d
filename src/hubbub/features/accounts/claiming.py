"""SQL that turns an imported author into a member."""

from hubbub.core.errors import Conflict
from hubbub.features.accounts.models import Account
from hubbub.features.accounts.rules import name_key
from hubbub.infra.postgres import Connection


async def rename(conn: Connection, account: Account, name: str) -> None:
    """The old name is given up."""
    query = (
        "INSERT INTO account_names (name, account_id) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING true"
    )
    if not await conn.fetchval(query, name_key(name), account.id):
        raise Conflict(f"The username {name} is taken.", field="username")
    await conn.execute("DELETE FROM account_names WHERE name = $1", name_key(account.name))
    await conn.execute("UPDATE accounts SET name = $2 WHERE id = $1", account.id, name)
