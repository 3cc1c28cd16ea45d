"""Authors with so many followers that their posts are merged in on read, rather than pushed."""

import time
from collections.abc import Mapping

from hubbub.features.feeds.timelines import OUTLIVED_SECONDS
from hubbub.infra.batching import Batcher
from hubbub.infra.postgres import Connection, Sql
from hubbub.infra.stores import Stores

# A celebrity stays one down to this share of the threshold, so that nobody flips with every follow.
STAYS_ABOVE = 0.8
CACHE_SECONDS = 2.0


def is_celebrity(followers: int, threshold: int, *, was: bool) -> bool:
    return followers >= (threshold * STAYS_ABOVE if was else threshold)


async def decide(conn: Connection, followers: Mapping[int, int], threshold: int) -> set[int]:
    """Which of these authors are celebrities. It matters only when they post, so it is settled then."""
    were = set(
        await conn.fetchval(
            """
            SELECT ARRAY(
                SELECT account_id FROM celebrities
                WHERE account_id = ANY ($1::bigint[]) AND pulled_until = 'infinity'
            )
            """,
            list(followers),
        )
    )
    are = {id_ for id_, count in followers.items() if is_celebrity(count, threshold, was=id_ in were)}
    if changed := sorted(are ^ were):
        await conn.execute(
            """
            INSERT INTO celebrities (account_id, pulled_until)
            SELECT id, CASE WHEN risen THEN 'infinity' ELSE now() + make_interval(secs => $3) END
            FROM unnest($1::bigint[], $2::bool[]) AS change (id, risen)
            ON CONFLICT (account_id) DO UPDATE SET pulled_until = excluded.pulled_until
            """,
            changed,
            [id_ in are for id_ in changed],
            OUTLIVED_SECONDS,
        )
    return are


async def pulled(sql: Sql) -> frozenset[int]:
    """Celebrities, and former ones whose posts some inbox may lack."""
    return frozenset(
        await sql.fetchval("SELECT ARRAY(SELECT account_id FROM celebrities WHERE pulled_until > now())")
    )


async def forget(conn: Connection, account_ids: list[int]) -> None:
    await conn.execute("DELETE FROM celebrities WHERE account_id = ANY ($1::bigint[])", account_ids)


class PulledAuthors:
    """This process's copy of `pulled`."""

    def __init__(self, stores: Stores) -> None:
        self._db = stores.db
        self._ids: frozenset[int] = frozenset()
        self._expires = 0.0
        self._read: Batcher[None, frozenset[int]] = Batcher(self._read_batch)

    async def get(self, *, anew: bool) -> frozenset[int]:
        return await self._read(None) if anew or time.monotonic() > self._expires else self._ids

    async def _read_batch(self, asks: list[None]) -> list[frozenset[int]]:
        expires = time.monotonic() + CACHE_SECONDS
        self._ids, self._expires = await pulled(self._db), expires
        return [self._ids] * len(asks)
