"""SQL for invites: links that let several people sign up until they expire."""

import secrets
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from hubbub.core.errors import Invalid, NotFound
from hubbub.infra.postgres import Connection, Sql

CODE_BYTES = 10
_SELECT = "SELECT id, code, note, uses, max_uses, expires_at, revoked FROM invites"


class Invite(Struct, frozen=True):
    id: int
    code: str
    note: str
    uses: int
    max_uses: int
    expires_at: datetime
    revoked: bool

    @property
    def status(self) -> str:
        if self.revoked:
            return "revoked"
        if self.uses >= self.max_uses:
            return "used up"
        return "expired" if self.expires_at <= datetime.now(UTC) else "open"

    @property
    def path(self) -> str:
        return f"/signup?invite={self.code}"


async def insert(conn: Connection, invite_id: int, note: str, max_uses: int, lifetime: timedelta) -> None:
    await conn.execute(
        "INSERT INTO invites (id, code, note, max_uses, expires_at) VALUES ($1, $2, $3, $4, now() + $5::interval)",
        invite_id,
        secrets.token_hex(CODE_BYTES),
        note,
        max_uses,
        lifetime,
    )


async def by_id(sql: Sql, invite_id: int) -> Invite:
    row = await sql.fetchrow(f"{_SELECT} WHERE id = $1", invite_id)
    if row is None:
        raise NotFound("invite")
    return Invite(*row)


async def by_code(sql: Sql, typed: str) -> Invite:
    """The whole link does as well as its code."""
    code = typed.rpartition("=")[2].strip().lower()
    row = await sql.fetchrow(f"{_SELECT} WHERE code = $1", code if code.isalnum() else "")
    if row is None:
        raise Invalid("invite", "No invite has this code. Check that you copied all of it.")
    return Invite(*row)


async def usable(sql: Sql, typed: str) -> Invite:
    return _require_open(await by_code(sql, typed))


async def spend(conn: Connection, invite_id: int) -> None:
    (row,) = await conn.fetch(f"{_SELECT} WHERE id = $1 FOR UPDATE", invite_id)
    _require_open(Invite(*row))
    await conn.execute("UPDATE invites SET uses = uses + 1 WHERE id = $1", invite_id)


async def revoke(conn: Connection, invite_id: int) -> None:
    await conn.execute("UPDATE invites SET revoked = true WHERE id = $1", invite_id)


async def newest(sql: Sql, *, before: int, limit: int) -> list[Invite]:
    rows = await sql.fetch(f"{_SELECT} WHERE id < $1 ORDER BY id DESC LIMIT $2", before, limit)
    return [Invite(*row) for row in rows]


def _require_open(invite: Invite) -> Invite:
    if invite.status != "open":
        raise Invalid("invite", f"This invite is {invite.status}. Ask an admin for a new one.")
    return invite
