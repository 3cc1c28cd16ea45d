"""For state in Valkey, which trails the rows: tells drift from a change that is still on its way."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from functools import partial
from typing import TypeAlias

from msgspec import Struct

from hubbub.features.health.models import Cursor, Stretch
from hubbub.features.things.models import Ref
from hubbub.infra.events import outbox
from hubbub.infra.postgres import Sql, columns
from hubbub.infra.stores import Stores

KEYS_AT_ONCE = 50
# Stands for the whole value, where that is at fault rather than one item in it.
WHOLE = Ref(0)

Differences: TypeAlias = Mapping[Ref, str]


class CacheCheck(Struct, frozen=True):
    """Goes through the keys that exist. A missing one is no drift: its next reader builds it."""

    family: str  # What follows the generation in its keys. `compare` and `mend` get what follows that.
    queue: str  # Of the consumer that keeps it.
    compare: Callable[[Stores, str], Awaitable[Differences]]
    mend: Callable[[Stores, str], Awaitable[object]]

    async def __call__(self, stores: Stores, after: Cursor) -> Stretch:
        prefix = f"{await stores.valkey.current_generation()}:{self.family}:"
        keys, cursor = await stores.valkey.scan(f"{prefix}*", after, KEYS_AT_ONCE)
        doubted, drifts = [], []
        for name in (key.decode().removeprefix(prefix) for key in keys):
            if suspects := await self.compare(stores, name):
                doubted.append(name)
                drifts += await self._confirm(stores, name, suspects.keys())
        repair = partial(self._repair, stores, doubted) if doubted else None
        return Stretch(len(keys), cursor, drifts, repair)

    async def _confirm(self, stores: Stores, name: str, suspects: Collection[Ref]) -> list[str]:
        """An item has drifted if no event for it was waiting, and it then differed without having changed.

        This needs no worker and no pause in the writes.
        """
        versions = await _versions(stores.db, suspects)
        waiting = await outbox.waiting(stores.db, ["screening", self.queue], {ref[0] for ref in suspects})
        differences = await self.compare(stores, name)
        later = await _versions(stores.db, suspects)
        return [
            differences[ref]
            for ref in suspects
            if ref in differences
            and versions.get(ref) == later.get(ref)
            and waiting.isdisjoint([ref, ref[:1]])
        ]

    async def _repair(self, stores: Stores, names: list[str]) -> None:
        for name in names:
            await self.mend(stores, name)


async def _versions(sql: Sql, refs: Collection[Ref]) -> dict[Ref, int]:
    rows = await sql.fetch(
        """
        WITH given (post, comment) AS (SELECT * FROM unnest($1::bigint[], $2::bigint[]))
        SELECT post, comment, version FROM given JOIN posts ON id = post WHERE comment = 0
        UNION ALL
        SELECT post, comment, version FROM given JOIN comments ON post_id = post AND id = comment
        """,
        *columns(refs),
    )
    return {Ref(post_id, comment_id): version for post_id, comment_id, version in rows}
