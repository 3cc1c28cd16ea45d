"""Imported authors: handing one's name, history and karma to its owner, or erasing them.

An import compares what it remembers with the present rows, so later ones honour both.
"""

from datetime import timedelta

from hubbub.core import text
from hubbub.core.errors import Conflict, Forbidden, Invalid, NotFound
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import claiming, logins, rules, safety, tokens
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.admins import record
from hubbub.features.accounts.models import Account
from hubbub.features.accounts.passwords import hash_password
from hubbub.features.communities.rules import MAX_REASON
from hubbub.features.privacy import deletion
from hubbub.features.siteadmin import roster
from hubbub.features.siteadmin.authority import acting_as, require_admin
from hubbub.infra.postgres import Connection, Sql
from hubbub.infra.stores import Stores

CLAIM = "claim"
CLAIM_LIFETIME = timedelta(days=7)


async def find_author(sql: Sql, viewer: Viewer, typed: str) -> Account:
    """By its name here, or by its name in the archive, which differs if a member had it first."""
    require_admin(viewer)
    name = rules.bare_name(typed)
    query = "SELECT account_id FROM import_authors WHERE name = $1"
    account_id = await sql.fetchval(query, rules.name_key(name)) or 0
    account = await accounts.with_id(sql, account_id) or await accounts.find(sql, name)
    if account is None:
        raise NotFound("imported author")
    if account.state != "imported":
        raise _is_a_member(account)
    return account


async def issue_claim_path(stores: Stores, viewer: Viewer, name: str) -> str:
    """In place of any earlier link."""
    async with acting_as(stores, viewer) as conn:
        author = await _lock_author(conn, viewer, name)
        await tokens.revoke_tickets(conn, CLAIM, author.id)
        await record(conn, viewer.id, "issue_claim_link", account_ids=[author.id])
        return f"/claim/{await tokens.issue_ticket(conn, CLAIM, CLAIM_LIFETIME, author.id, viewer.id)}"


async def erase_author(stores: Stores, viewer: Viewer, name: str, reason: str) -> None:
    reason = text.line("reason", reason, most=MAX_REASON, required=True)
    async with acting_as(stores, viewer) as conn:
        author = await _lock_author(conn, viewer, name)
        await deletion.close(conn, author.id, with_content=True)
        await record(conn, viewer.id, "erase_imported_author", reason, account_ids=[author.id])


def needs_new_name(author: Account) -> bool:
    """Whether its name is one that no member could have, such as `name~imported`."""
    try:
        rules.check_username(author.name)
    except Invalid:
        return True
    return False


async def claim(stores: Stores, ticket: str, password: str, username: str = "", client: str = "") -> str:
    """Returns the member's first token."""
    author = await safety.account_of_link(stores.db, CLAIM, ticket)
    new_name = rules.check_username(username) if needs_new_name(author) else None
    if not new_name and username.strip() and rules.name_key(username) != rules.name_key(author.name):
        raise Invalid("username", f"This link is for {author.name}, whose name cannot be changed.")
    rules.check_password(password)
    password_hash = await hash_password(stores, password)
    async with stores.db.transaction() as conn:
        await roster.lock(conn, [author.id])
        if await tokens.redeem_ticket(conn, CLAIM, ticket) is None:
            raise NotFound("link")
        if new_name:
            await claiming.rename(conn, author, new_name)
        await accounts.set_state(conn, [author.id], "active")
        await logins.replace_password(conn, author.id, password_hash)
        await record(conn, author.id, "claim_imported_author", account_ids=[author.id])
        return await logins.open_login(conn, author.id, client)


async def _lock_author(conn: Connection, viewer: Viewer, name: str) -> Account:
    author = await find_author(conn, viewer, name)
    locked = {row.id: row for row in await roster.lock(conn, [author.id, viewer.id])}
    if not locked[viewer.id].is_admin:
        raise Forbidden("You are no longer an admin.")
    now = locked[author.id]
    if now.state != "imported":
        raise NotFound("imported author") if now.state == "deleted" else _is_a_member(author)
    return author


def _is_a_member(account: Account) -> Conflict:
    return Conflict(f"{account.name} is a member, not an imported author.", field="name")
