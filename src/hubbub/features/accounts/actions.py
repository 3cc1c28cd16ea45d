"""Signing up and logging in."""

from hubbub.core.errors import Forbidden, Unauthorized
from hubbub.features.accounts import rules, store, tokens
from hubbub.features.accounts.passwords import hash_password, verify_password
from hubbub.features.sitewide import store as sitewide
from hubbub.infra.stores import Stores


async def prepare_account(stores: Stores, username: str, password: str) -> tuple[int, str, str]:
    """The id, name and password hash of a new account: the slow part, done before its transaction."""
    name = rules.check_username(username)
    rules.check_password(password)
    return await stores.ids.next(), name, await hash_password(stores, password)


async def sign_up(stores: Stores, username: str, password: str) -> str:
    """Returns the new account's first token."""
    if (await sitewide.load(stores)).signup != "open":
        raise Forbidden("This site is not open for sign-up.")
    account_id, name, password_hash = await prepare_account(stores, username, password)
    async with stores.db.transaction() as conn:
        await store.insert(conn, account_id, name, password_hash)
        return await tokens.open_session(conn, account_id)


async def log_in(stores: Stores, username: str, password: str) -> str:
    """Returns a new token."""
    account = await store.find(stores.db, username)
    if account is not None and len(password) <= rules.MAX_PASSWORD:
        stored = await store.password_hash_of(stores.db, account.id)
        if await verify_password(stores, stored, password):
            return await tokens.open_session(stores.db, account.id)
    raise Unauthorized("The username or the password is wrong.", field="password")
