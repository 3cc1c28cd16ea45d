"""SQL for sweeps, and for the record of what each one changed."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Literal

from msgspec import Struct

from hubbub.core.errors import NotFound
from hubbub.core.ids import time_of, to_base36
from hubbub.features.accounts.models import AccountState
from hubbub.features.things.models import Ref, State
from hubbub.infra.postgres import Connection, Sql, columns

DUE = "sweep_due"  # (sweep,): it has a step to take.

SweepState = Literal["running", "done", "undoing", "undone"]
Stage = Literal["waiting", "clearing", "finished"]


class Sweep(Struct, frozen=True):
    id: int
    selection: str
    reason: str
    suspend: bool
    remove_content: bool
    void_votes: bool
    total: int
    state: SweepState = "running"
    finished: int = 0
    items: int = 0

    @property
    def public_id(self) -> str:
        return to_base36(self.id)

    @property
    def created_at(self) -> datetime:
        return time_of(self.id)


class Target(Struct):
    """An account in a sweep."""

    account_id: int
    stage: Stage
    suspended_from: AccountState | None
    voided: bool
    last_post: int
    last_comment: int


_SWEEP = ", ".join(Sweep.__struct_fields__)
_TARGET = ", ".join(Target.__struct_fields__)


async def insert(conn: Connection, sweep: Sweep, account_ids: Collection[int]) -> None:
    await conn.execute(
        f"INSERT INTO sweeps ({_SWEEP}) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
        *(getattr(sweep, field) for field in Sweep.__struct_fields__),
    )
    query = "INSERT INTO sweep_accounts (sweep_id, account_id) SELECT $1, unnest($2::bigint[])"
    await conn.execute(query, sweep.id, account_ids)


async def by_id(sql: Sql, sweep_id: int, *, lock: bool = False) -> Sweep:
    row = await sql.fetchrow(f"SELECT {_SWEEP} FROM sweeps WHERE id = $1" + " FOR UPDATE" * lock, sweep_id)
    if row is None:
        raise NotFound("sweep")
    return Sweep(*row)


async def newest(sql: Sql, *, before: int, limit: int) -> list[Sweep]:
    query = f"SELECT {_SWEEP} FROM sweeps WHERE id < $1 ORDER BY id DESC LIMIT $2"
    return [Sweep(*row) for row in await sql.fetch(query, before, limit)]


async def set_state(conn: Connection, sweep_id: int, state: SweepState) -> None:
    await conn.execute("UPDATE sweeps SET state = $2 WHERE id = $1", sweep_id, state)


async def add_progress(conn: Connection, sweep_id: int, *, accounts: int = 0, items: int = 0) -> None:
    query = "UPDATE sweeps SET finished = finished + $2, items = items + $3 WHERE id = $1"
    await conn.execute(query, sweep_id, accounts, items)


async def targets_at(conn: Connection, sweep_id: int, stage: Stage, limit: int) -> list[Target]:
    query = f"SELECT {_TARGET} FROM sweep_accounts WHERE sweep_id = $1 AND stage = $2 ORDER BY account_id LIMIT $3"
    return [Target(*row) for row in await conn.fetch(query, sweep_id, stage, limit)]


async def save_standing(conn: Connection, sweep_id: int, targets: Iterable[Target]) -> None:
    await conn.executemany(
        """
        UPDATE sweep_accounts SET stage = $3, suspended_from = $4, voided = $5
        WHERE sweep_id = $1 AND account_id = $2
        """,
        [(sweep_id, t.account_id, t.stage, t.suspended_from, t.voided) for t in targets],
    )


async def save_place(conn: Connection, sweep_id: int, target: Target) -> None:
    await conn.execute(
        """
        UPDATE sweep_accounts SET stage = $3, last_post = $4, last_comment = $5
        WHERE sweep_id = $1 AND account_id = $2
        """,
        sweep_id,
        target.account_id,
        target.stage,
        target.last_post,
        target.last_comment,
    )


async def first_accounts(conn: Connection, sweep_id: int, limit: int) -> list[int]:
    query = "SELECT account_id FROM sweep_accounts WHERE sweep_id = $1 ORDER BY account_id LIMIT $2"
    return [id_ for (id_,) in await conn.fetch(query, sweep_id, limit)]


async def take_targets(conn: Connection, sweep_id: int, account_ids: Collection[int]) -> list[Target]:
    query = f"DELETE FROM sweep_accounts WHERE sweep_id = $1 AND account_id = ANY ($2::bigint[]) RETURNING {_TARGET}"
    return [Target(*row) for row in await conn.fetch(query, sweep_id, account_ids)]


async def voided_already(conn: Connection, account_ids: Collection[int]) -> set[int]:
    query = "SELECT account_id FROM sweep_accounts WHERE account_id = ANY ($1::bigint[]) AND voided"
    return {id_ for (id_,) in await conn.fetch(query, account_ids)}


async def disown_suspension(conn: Connection, account_id: int) -> None:
    """An admin has ruled on this one account since, and no undo may overrule them."""
    await conn.execute("UPDATE sweep_accounts SET suspended_from = NULL WHERE account_id = $1", account_id)


async def written_after(conn: Connection, target: Target, limit: int) -> list[Ref]:
    """The account's next posts or, once those have run out, its next comments."""
    query = "SELECT id FROM posts WHERE author_id = $1 AND id > $2 ORDER BY id LIMIT $3"
    refs = [Ref(*row) for row in await conn.fetch(query, target.account_id, target.last_post, limit)]
    query = "SELECT post_id, id FROM comments WHERE author_id = $1 AND id > $2 ORDER BY id LIMIT $3"
    rows = await conn.fetch(query, target.account_id, target.last_comment, limit - len(refs))
    return refs + [Ref(*row) for row in rows]


async def add_items(conn: Connection, sweep_id: int, items: Iterable[tuple[int, int, int, State]]) -> None:
    """Each is (post, comment, the last revision screened, the state that it had)."""
    if rows := columns(items):
        await conn.execute(
            """
            INSERT INTO sweep_items (sweep_id, post_id, comment_id, screened, was)
            SELECT $1, * FROM unnest($2::bigint[], $3::bigint[], $4::int[], $5::text[])
            """,
            sweep_id,
            *rows,
        )


async def take_items(conn: Connection, sweep_id: int, limit: int) -> dict[Ref, tuple[int, State]]:
    rows = await conn.fetch(
        """
        SELECT post_id, comment_id, screened, was FROM sweep_items WHERE sweep_id = $1
        ORDER BY post_id, comment_id LIMIT $2
        """,
        sweep_id,
        limit,
    )
    if rows:
        query = "DELETE FROM sweep_items WHERE sweep_id = $1 AND (post_id, comment_id) <= ($2, $3)"
        await conn.execute(query, sweep_id, *rows[-1][:2])
    return {Ref(post_id, comment_id): (screened, was) for post_id, comment_id, screened, was in rows}
