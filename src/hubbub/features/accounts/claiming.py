"""SQL that turns an imported author into a member."""

from hubbub.features.accounts.models import Account
from hubbub.features.accounts.names import reserve
from hubbub.features.accounts.rules import name_key
from hubbub.features.accounts.store import touch
from hubbub.infra.postgres import Connection


async def rename(conn: Connection, account: Account, name: str) -> None:
    """The old name is given up."""
    await reserve(conn, "account", name, account.id)
    await conn.execute("DELETE FROM account_names WHERE name = $1", name_key(account.name))
    await conn.execute("UPDATE accounts SET name = $2 WHERE id = $1", account.id, name)
    await touch(conn, account.id)
