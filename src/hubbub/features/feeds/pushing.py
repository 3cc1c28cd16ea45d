"""What readers must know about the fan-out: which posts it did not push to their inboxes."""

import time
from typing import NamedTuple

from hubbub.infra.batching import Batcher
from hubbub.infra.postgres import Connection, Sql
from hubbub.infra.stores import Stores

CACHE_SECONDS = 2.0


class Unpushed(NamedTuple):
    authors: frozenset[int]  # Celebrities, and former ones whose posts some inbox may lack.
    epoch: int  # An inbox built in an earlier one may lack old posts that were added since.


async def unpushed(sql: Sql) -> Unpushed:
    ((authors, epoch),) = await sql.fetch(
        "SELECT ARRAY(SELECT account_id FROM celebrities WHERE pulled_until > now()), epoch FROM inbox_epoch WHERE single"
    )
    return Unpushed(frozenset(authors), epoch)


async def outdate_inboxes(conn: Connection) -> None:
    await conn.execute("UPDATE inbox_epoch SET epoch = epoch + 1 WHERE single")


class UnpushedCache:
    def __init__(self, stores: Stores) -> None:
        self._db = stores.db
        self._kept = Unpushed(frozenset(), 0)
        self._expires = 0.0
        self._read: Batcher[None, Unpushed] = Batcher(self._read_batch)

    async def get(self, *, anew: bool) -> Unpushed:
        return await self._read(None) if anew or time.monotonic() > self._expires else self._kept

    async def _read_batch(self, asks: list[None]) -> list[Unpushed]:
        expires = time.monotonic() + CACHE_SECONDS
        self._kept, self._expires = await unpushed(self._db), expires
        return [self._kept] * len(asks)
