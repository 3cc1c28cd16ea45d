"""Making admins: by the one-time link, or from the command line."""

from collections.abc import Collection
from datetime import timedelta

from hubbub.core.errors import Forbidden, NotFound
from hubbub.features.accounts import logins, rules, store, tokens, two_factor
from hubbub.features.accounts.actions import prepare_account
from hubbub.features.accounts.passwords import hash_password
from hubbub.features.modlog import store as modlog
from hubbub.infra.postgres import Connection, Sql
from hubbub.infra.stores import Stores

SETUP = "setup"
SETUP_LIFETIME = timedelta(days=7)
# The admin log is the mod log of this community id, which no community has.
SITE_LOG = 0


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


async def create_first_admin(
    stores: Stores, ticket: str, username: str, password: str, client: str = ""
) -> str:
    """Returns the admin's first token."""
    await check_setup_ticket(stores.db, ticket)
    account_id, name, password_hash = await prepare_account(stores, username, password)
    async with stores.db.transaction() as conn:
        if await tokens.redeem_ticket(conn, SETUP, ticket) is None:
            raise NotFound("set-up link")
        await store.insert(conn, account_id, name, password_hash)
        await store.set_admin(conn, account_id, True)
        return await logins.open_login(conn, account_id, client)


async def create_admin(stores: Stores, username: str, password: str) -> None:
    account_id, name, password_hash = await prepare_account(stores, username, password)
    async with stores.db.transaction() as conn:
        await store.insert(conn, account_id, name, password_hash)
        await store.set_admin(conn, account_id, True)
        await record(conn, None, "promote", account_ids=[account_id])


def check_promotable(name: str, state: str) -> None:
    if state != "active":
        raise Forbidden(f"{name} is {state}, and only an active account can be an admin.")


async def promote(stores: Stores, username: str) -> None:
    async with stores.db.transaction() as conn:
        account = await store.by_name(conn, username)
        check_promotable(account.name, account.state)
        await store.set_admin(conn, account.id, True)
        await record(conn, None, "promote", account_ids=[account.id])


async def reset_password(
    stores: Stores, username: str, password: str, *, end_two_factor: bool = False
) -> None:
    """Also ends the account's logins."""
    rules.check_password(password)
    account = await store.by_name(stores.db, username)
    if account.state == "imported":
        raise Forbidden(f"{account.name} is an imported author, and cannot log in.")
    password_hash = await hash_password(stores, password)
    async with stores.db.transaction() as conn:
        await logins.replace_password(conn, account.id, password_hash)
        await record(conn, None, "reset_password", account_ids=[account.id])
        if end_two_factor and await two_factor.remove(conn, account.id):
            await record(conn, None, "end_two_factor", account_ids=[account.id])


async def record(
    conn: Connection,
    admin_id: int | None,
    action: str,
    reason: str = "",
    *,
    account_ids: Collection[int | None] = (None,),
) -> None:
    """Appends to the admin log, once for each account. The command line acts as nobody."""
    await modlog.append(
        conn, [modlog.Action(SITE_LOG, admin_id, action, reason, account_id=id_) for id_ in account_ids]
    )
