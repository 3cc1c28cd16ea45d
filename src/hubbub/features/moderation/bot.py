"""The account in whose name rules act. Nobody can take its name, and it has no password."""

from hubbub.core.errors import Conflict
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.models import Account
from hubbub.infra.postgres import Connection

NAME = "AutoModerator"
# As old as ids go, so that nothing takes it for a new account.
_ID = 1


def is_bot(account: Account) -> bool:
    return account.id == _ID


async def account_id(conn: Connection) -> int:
    """Made when a rule first acts, so that a new site has no accounts."""
    if not await accounts.by_ids(conn, [_ID]):
        try:
            await accounts.insert(conn, _ID, NAME, None)
        except Conflict:
            if not await accounts.by_ids(conn, [_ID]):  # Otherwise another batch has just made it.
                raise
    return _ID
