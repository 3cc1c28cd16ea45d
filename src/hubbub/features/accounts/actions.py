"""Signing up and logging in."""

from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial
from typing import TypeVar

from hubbub.core import text
from hubbub.core.errors import Forbidden, Invalid, Problem, Unauthorized
from hubbub.features.accounts import logins, rules, store, tokens, two_factor
from hubbub.features.accounts.models import Account
from hubbub.features.accounts.passwords import hash_password, verify_password
from hubbub.features.sitewide import invites
from hubbub.features.sitewide import store as sitewide
from hubbub.features.sitewide.models import Site
from hubbub.infra.postgres import Connection, Sql
from hubbub.infra.stores import Stores

T = TypeVar("T")

HALF_LOGIN = "half login"
HALF_LOGIN_LIFETIME = timedelta(minutes=10)


class CodeNeeded(Unauthorized):
    """The password was right. With `ticket`, a form can ask for the code without holding the password."""

    def __init__(self, ticket: str) -> None:
        super().__init__("This account has two-factor login, so a code is needed too.", field="code")
        self.ticket = ticket


async def prepare_account(stores: Stores, username: str, password: str) -> tuple[int, str, str]:
    """The id, name and password hash of a new account: the slow part, done before its transaction."""
    name = rules.check_username(username)
    rules.check_password(password)
    return await stores.ids.next(), name, await hash_password(stores, password)


def refusal_to_sign_up(site: Site) -> Problem | None:
    if site.signup == "closed":
        return Forbidden("This site is not open for sign-up.")
    return Forbidden("Sign-ups are paused for now. Try again later.") if site.signups_paused else None


async def sign_up(
    stores: Stores,
    username: str,
    password: str,
    *,
    invite: str = "",
    application: str = "",
    client: str = "",
    on_created: Callable[[Connection, int], Awaitable[None]] | None = None,
) -> str:
    """Returns the new account's first token. An invite stands in for an admin's approval."""
    site = await sitewide.load(stores)
    if refusal := refusal_to_sign_up(site):
        raise refusal
    invited = await invites.usable(stores.db, invite) if invite.strip() else None
    if site.signup == "invite" and not invited:
        raise Forbidden("Signing up here takes an invite.", field="invite")
    application = text.block("application", application, most=rules.MAX_APPLICATION)
    waits = site.signup == "approval" and not invited
    account_id, name, password_hash = await prepare_account(stores, username, password)
    async with stores.db.transaction() as conn:
        await store.insert(conn, account_id, name, password_hash, "pending" if waits else "active")
        if invited:
            await invites.spend(conn, invited.id)
            await store.update_attrs(conn, account_id, invite=invited.id)
        if waits:
            await store.update_attrs(conn, account_id, application=application)
        if on_created:
            await on_created(conn, account_id)
        return await logins.open_login(conn, account_id, client)


async def log_in(stores: Stores, username: str, password: str, code: str = "", client: str = "") -> str:
    """Returns a new token."""
    return await prove(stores, username, password, code, partial(logins.open_login, client=client))


async def prove(
    stores: Stores, username: str, password: str, code: str, admit: Callable[[Connection, int], Awaitable[T]]
) -> T:
    """Checks every factor, and then calls `admit` with the account's id while its password cannot change."""
    wrong = Unauthorized("The username or the password is wrong.", field="password")
    account = await store.find(stores.db, username)
    stored = await _matching_hash(stores, account.id, password) if account else None
    if account is None or stored is None:
        raise wrong
    async with stores.db.transaction() as conn:
        # A change of password must also end the logins that were under way.
        if await store.lock_password_hash(conn, account.id) != stored:
            raise wrong
        if not (await two_factor.status(conn, account.id)).enabled:
            return await admit(conn, account.id)
        if code.strip():
            await _spend_code(conn, account.id, code)
            return await admit(conn, account.id)
        ticket = await tokens.issue_ticket(conn, HALF_LOGIN, HALF_LOGIN_LIFETIME, account.id)
    raise CodeNeeded(ticket)


async def half_logged_in(sql: Sql, ticket: str) -> Account:
    account_id = await tokens.peek_ticket(sql, HALF_LOGIN, ticket) or 0
    account = await store.with_id(sql, account_id)
    if account is None:
        raise _too_late()
    return account


async def finish_login(stores: Stores, ticket: str, code: str, client: str = "") -> str:
    """Follows CodeNeeded. A wrong code leaves the ticket good for another try."""
    async with stores.db.transaction() as conn:
        account = await half_logged_in(conn, ticket)
        await store.lock_password_hash(conn, account.id)
        if await tokens.redeem_ticket(conn, HALF_LOGIN, ticket) is None:
            raise _too_late()
        await _spend_code(conn, account.id, code)
        return await logins.open_login(conn, account.id, client)


async def require_password(stores: Stores, account_id: int, password: str) -> None:
    """For changes that someone at an unattended browser must not be able to make."""
    if await _matching_hash(stores, account_id, password) is None:
        raise Invalid("password", "That is not your current password.")


async def _matching_hash(stores: Stores, account_id: int, password: str) -> str | None:
    if len(password) > rules.MAX_PASSWORD:
        return None
    stored = await store.password_hash_of(stores.db, account_id)
    return stored if await verify_password(stores, stored, password) else None


async def _spend_code(conn: Connection, account_id: int, code: str) -> None:
    if not await two_factor.spend_code(conn, account_id, code):
        raise Unauthorized(two_factor.WRONG_CODE, field="code")


def _too_late() -> Problem:
    return Unauthorized("That took too long. Log in again.", field="password")
