"""The networks that accounts signed up from, as keyed hashes that expire."""

from collections import defaultdict
from collections.abc import Collection
from datetime import timedelta

from hubbub.infra.postgres import Sql

KEPT_FOR = timedelta(days=30)


async def remember(sql: Sql, account_id: int, network: int) -> None:
    await sql.execute(
        """
        INSERT INTO account_networks (account_id, network) VALUES ($1, $2)
        ON CONFLICT (account_id, network) DO UPDATE SET seen_at = excluded.seen_at
        """,
        account_id,
        network,
    )


async def networks_of(sql: Sql, account_ids: Collection[int]) -> dict[int, list[int]]:
    found: defaultdict[int, list[int]] = defaultdict(list)
    query = "SELECT account_id, network FROM account_networks WHERE account_id = ANY ($1::bigint[])"
    for account_id, network in await sql.fetch(query, account_ids):
        found[account_id].append(network)
    return dict(found)


async def accounts_on(sql: Sql, network: int) -> list[int]:
    rows = await sql.fetch("SELECT account_id FROM account_networks WHERE network = $1 ORDER BY 1", network)
    return [account_id for (account_id,) in rows]


async def forget(sql: Sql, account_id: int) -> None:
    await sql.execute("DELETE FROM account_networks WHERE account_id = $1", account_id)


async def expire(sql: Sql) -> None:
    await sql.execute("DELETE FROM account_networks WHERE seen_at < now() - $1::interval", KEPT_FOR)
