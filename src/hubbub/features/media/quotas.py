"""How much each account, and the whole site, may store."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from hubbub.core.errors import Invalid, TooLarge
from hubbub.core.ids import MAX_ID
from hubbub.features.media.formats import MEGABYTE
from hubbub.features.media.scratch import NoRoom
from hubbub.infra.postgres import Connection, Sql, columns

SITE = 0


class Quotas(Struct, frozen=True):
    account_bytes: int
    site_bytes: int


DEFAULTS = Quotas(account_bytes=1000 * MEGABYTE, site_bytes=50_000 * MEGABYTE)


async def load(sql: Sql) -> Quotas:
    row = await sql.fetchrow("SELECT account_bytes, site_bytes FROM media_quotas")
    return Quotas(*row) if row else DEFAULTS


async def save(sql: Sql, quotas: Quotas) -> None:
    for field in Quotas.__struct_fields__:
        if not 0 <= getattr(quotas, field) <= MAX_ID:
            raise Invalid(field, "A quota is 0 or more, and under 9 exabytes.")
    await sql.execute(
        """
        INSERT INTO media_quotas (account_bytes, site_bytes) VALUES ($1, $2) ON CONFLICT (only_row)
        DO UPDATE SET account_bytes = excluded.account_bytes, site_bytes = excluded.site_bytes
        """,
        quotas.account_bytes,
        quotas.site_bytes,
    )


async def used(sql: Sql, owner_id: int) -> int:
    return await sql.fetchval("SELECT bytes FROM media_usage WHERE owner_id = $1", owner_id) or 0


async def check(sql: Sql, owner_id: int, more: int = 0) -> None:
    """After `add` in the same transaction it is exact, since that locks the totals."""
    quotas = await load(sql)
    if await used(sql, owner_id) + more > quotas.account_bytes:
        raise TooLarge(
            f"This file would take you past your upload quota of {quotas.account_bytes / MEGABYTE:,g} MB. "
            "Deleting a post frees its share.",
            field="file",
        )
    if await used(sql, SITE) + more > quotas.site_bytes:
        raise NoRoom("The site has reached its upload quota. Tell an admin.", field="file")


async def add(conn: Connection, changes: Iterable[tuple[int, int]]) -> None:
    """Each change is (owner, bytes)."""
    totals: Counter[int] = Counter()
    for owner_id, size in changes:
        totals.update({owner_id: size, SITE: size})
    if totals:
        await conn.execute(
            """
            INSERT INTO media_usage AS u (owner_id, bytes) SELECT * FROM unnest($1::bigint[], $2::bigint[])
            ON CONFLICT (owner_id) DO UPDATE SET bytes = u.bytes + excluded.bytes
            """,
            *columns(sorted(totals.items())),
        )
