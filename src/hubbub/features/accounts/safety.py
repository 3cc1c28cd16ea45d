"""What members do to keep their account, and to get back into it. Suspended members can do all of it."""

from datetime import timedelta

from hubbub.core.errors import Conflict, Invalid, NotFound
from hubbub.features.accounts import emails, logins, rules, store, tokens, two_factor
from hubbub.features.accounts.actions import require_password
from hubbub.features.accounts.models import Account
from hubbub.features.accounts.passwords import hash_password
from hubbub.features.accounts.tokens import Credential
from hubbub.features.sitewide import store as sitewide
from hubbub.infra import mail
from hubbub.infra.postgres import Connection, Sql
from hubbub.infra.stores import Stores

# An admin passes the link on by hand, which takes longer than a mail.
HANDED_LINK_LIFETIME = timedelta(days=1)


async def change_password(stores: Stores, caller: Credential, password: str, new_password: str) -> None:
    rules.check_password(new_password, "new_password")
    await require_password(stores, caller.account_id, password)
    password_hash = await hash_password(stores, new_password)
    async with stores.db.transaction() as conn:
        await logins.replace_password(conn, caller.account_id, password_hash, keep=caller.token_hash)


async def set_email(stores: Stores, account_id: int, password: str, typed: str) -> None:
    """An empty address removes the one on record."""
    address = rules.check_email(typed) if typed.strip() else None
    if address and not mail.can_send(stores.settings):
        raise Conflict("This site sends no mail, so it cannot verify an address.", field="email")
    await require_password(stores, account_id, password)
    async with stores.db.transaction() as conn:
        await (emails.propose(conn, account_id, address) if address else emails.remove(conn, account_id))


async def verify_email(stores: Stores, ticket: str) -> None:
    async with stores.db.transaction() as conn:
        await emails.verify(conn, ticket)


async def request_reset(stores: Stores, who: str) -> None:
    """Takes a username or an address, and gives no sign of whether a mail will follow."""
    if not mail.can_send(stores.settings):
        raise Conflict("This site sends no mail. Ask an admin for a reset link.")
    async with stores.db.transaction() as conn:
        if "@" in who:
            account_ids = await emails.accounts_with(conn, rules.name_key(who))
        else:
            account_ids = [account.id] if (account := await store.find(conn, who)) else []
        for account_id in sorted(account_ids):
            await emails.request_reset(conn, account_id)


async def issue_reset_path(conn: Connection, account_id: int, admin_id: int) -> str:
    """In place of any earlier link. The caller has authorised it."""
    await tokens.revoke_tickets(conn, emails.RESET, account_id)
    return (
        f"/reset/{await tokens.issue_ticket(conn, emails.RESET, HANDED_LINK_LIFETIME, account_id, admin_id)}"
    )


async def account_of_link(sql: Sql, purpose: str, ticket: str) -> Account:
    account_id = await tokens.peek_ticket(sql, purpose, ticket) or 0
    account = await store.with_id(sql, account_id)
    if account is None:
        raise NotFound("link")
    return account


async def reset_password(stores: Stores, ticket: str, new_password: str) -> None:
    """It logs nobody in, so a mailbox alone does not get past two-factor login."""
    account = await account_of_link(stores.db, emails.RESET, ticket)
    rules.check_password(new_password, "new_password")
    password_hash = await hash_password(stores, new_password)
    async with stores.db.transaction() as conn:
        await store.lock_password_hash(conn, account.id)
        if await tokens.redeem_ticket(conn, emails.RESET, ticket) is None:
            raise NotFound("link")
        await logins.replace_password(conn, account.id, password_hash)


async def begin_two_factor(stores: Stores, account_id: int, name: str, password: str) -> two_factor.Enrolment:
    await require_password(stores, account_id, password)
    secret = await two_factor.begin(stores.db, account_id)
    return two_factor.enrolment(secret, name, (await sitewide.cached(stores)).name)


async def confirm_two_factor(stores: Stores, account_id: int, code: str) -> list[str]:
    async with stores.db.transaction() as conn:
        return await two_factor.confirm(conn, account_id, code)


async def renew_recovery_codes(stores: Stores, account_id: int, password: str, code: str) -> list[str]:
    await require_password(stores, account_id, password)
    async with stores.db.transaction() as conn:
        await _require_code(conn, account_id, code)
        return await two_factor.replace_recovery_codes(conn, account_id)


async def end_two_factor(stores: Stores, account_id: int, password: str, code: str) -> None:
    await require_password(stores, account_id, password)
    async with stores.db.transaction() as conn:
        await _require_code(conn, account_id, code)
        await two_factor.remove(conn, account_id)


async def forget(conn: Connection, account_id: int) -> None:
    """Deletes every way into an account that is going."""
    await emails.remove(conn, account_id)
    await two_factor.remove(conn, account_id)
    await tokens.close_all_sessions(conn, account_id)
    await tokens.revoke_all_tickets(conn, account_id)


async def _require_code(conn: Connection, account_id: int, code: str) -> None:
    if not (await two_factor.status(conn, account_id)).enabled:
        raise Conflict("Two-factor login is off.")
    if not await two_factor.spend_code(conn, account_id, code):
        raise Invalid("code", two_factor.WRONG_CODE)
