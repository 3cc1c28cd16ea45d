"""Making admins: by the one-time link, or from the command line."""

from datetime import timedelta

from hubbub.core.errors import Forbidden, NotFound
from hubbub.features.accounts import rules, store, tokens
from hubbub.features.accounts.actions import prepare_account
from hubbub.features.accounts.passwords import hash_password
from hubbub.infra.postgres import Sql
from hubbub.infra.stores import Stores

SETUP = "setup"
SETUP_LIFETIME = timedelta(days=7)


async def setup_path(stores: Stores) -> str | None:
    """A new link that creates the first admin, in place of any earlier one. None once there is an admin."""
    async with stores.db.transaction() as conn:
        await tokens.revoke_tickets(conn, SETUP)
        if await store.has_admin(conn):
            return None
        return f"/setup/{await tokens.issue_ticket(conn, SETUP, SETUP_LIFETIME)}"


async def check_setup_ticket(sql: Sql, ticket: str) -> None:
    if await tokens.peek_ticket(sql, SETUP, ticket) is None or await store.has_admin(sql):
        raise NotFound("set-up link")


async def create_first_admin(stores: Stores, ticket: str, username: str, password: str) -> str:
    """Returns the admin's first token."""
    await check_setup_ticket(stores.db, ticket)
    account_id, name, password_hash = await prepare_account(stores, username, password)
    async with stores.db.transaction() as conn:
        if await tokens.redeem_ticket(conn, SETUP, ticket) is None:
            raise NotFound("set-up link")
        await store.insert(conn, account_id, name, password_hash)
        await store.set_admin(conn, account_id, True)
        return await tokens.open_session(conn, account_id)


async def create_admin(stores: Stores, username: str, password: str) -> None:
    account_id, name, password_hash = await prepare_account(stores, username, password)
    async with stores.db.transaction() as conn:
        await store.insert(conn, account_id, name, password_hash)
        await store.set_admin(conn, account_id, True)


async def promote(stores: Stores, username: str) -> None:
    async with stores.db.transaction() as conn:
        account = await store.by_name(conn, username)
        if account.state != "active":
            raise Forbidden(f"{account.name} is {account.state}, and only an active account can be an admin.")
        await store.set_admin(conn, account.id, True)


async def reset_password(stores: Stores, username: str, password: str) -> None:
    """Also ends the account's logins."""
    rules.check_password(password)
    account = await store.by_name(stores.db, username)
    if account.state == "imported":
        raise Forbidden(f"{account.name} is an imported author, and cannot log in.")
    password_hash = await hash_password(stores, password)
    async with stores.db.transaction() as conn:
        await store.set_password_hash(conn, account.id, password_hash)
        await tokens.close_all_sessions(conn, account.id)
