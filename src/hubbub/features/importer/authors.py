"""The accounts that stand for archives' authors."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import count

from hubbub.core.ids import time_of, to_base36
from hubbub.features.importer.ledger import Ids
from hubbub.features.importer.models import Outcome, Record
from hubbub.infra.postgres import Connection, columns

# Sign-up forbids the tilde, so no member can hold such a name, and an address needs no escape for it.
MARK = "~imported"
# The name under which this site's own rules act.
SITE_AUTHOR = "automoderator"

_UNFIT = re.compile(r"[^A-Za-z0-9_.-]|^\.")


async def known(conn: Connection, records: Iterable[Record]) -> dict[str, int | None]:
    """Accounts by lower-cased author. None stands for one that was erased here."""
    rows = await conn.fetch(
        "SELECT name, account_id FROM import_authors WHERE name = ANY ($1::text[])",
        list({record.author.lower() for record in records}),
    )
    alive = await not_erased(conn, [account_id for _, account_id in rows])
    return {name: account_id if account_id in alive else None for name, account_id in rows}


async def not_erased(conn: Connection, account_ids: list[int]) -> set[int]:
    rows = await conn.fetch(
        "SELECT id FROM accounts WHERE id = ANY ($1::bigint[]) AND state <> 'deleted'", account_ids
    )
    return {id_ for (id_,) in rows}


async def add_missing(
    conn: Connection,
    ids: Ids,
    records: Iterable[Record],
    accounts: dict[str, int | None],
    counts: Counter[Outcome],
) -> None:
    """Makes an account for each author who is not in `accounts`, and adds it there."""
    new: dict[int, str] = {}
    for record in records:
        if record.author and record.author.lower() not in accounts:
            account_id = accounts[record.author.lower()] = ids.at(record.created)
            new[account_id] = record.author
    if not new:
        return
    names = await _reserve_names(conn, new)
    await conn.copy_records_to_table(
        "accounts",
        records=[(id_, name, "imported", time_of(id_)) for id_, name in names.items()],
        columns=("id", "name", "state", "created_at"),
    )
    await conn.copy_records_to_table(
        "import_authors",
        records=[(name.lower(), id_) for id_, name in new.items()],
        columns=("name", "account_id"),
    )
    counts[Outcome.AUTHOR] += len(new)
    counts[Outcome.RENAMED] += sum(name != new[id_] for id_, name in names.items())


async def _reserve_names(conn: Connection, authors: dict[int, str]) -> dict[int, str]:
    names: dict[int, str] = {}
    attempts = count()
    while len(names) < len(authors):
        attempt = next(attempts)
        offered = {id_: _name(author, id_, attempt) for id_, author in authors.items() if id_ not in names}
        rows = await conn.fetch(
            """
            INSERT INTO account_names (name, account_id) SELECT * FROM unnest($1::text[], $2::bigint[])
            ON CONFLICT DO NOTHING RETURNING account_id
            """,
            *columns((name.lower(), id_) for id_, name in offered.items()),
        )
        names |= {id_: offered[id_] for (id_,) in rows}
    return names


def _name(author: str, account_id: int, attempt: int) -> str:
    name = _UNFIT.sub("_", author)
    if attempt == 0 and name == author and name.lower() != SITE_AUTHOR:
        return name
    return name + MARK if attempt <= 1 else f"{name}{MARK}-{to_base36(account_id)}"
