"""The search index. It must hold the words of what is listed, and nothing else."""

from functools import partial

from hubbub.features.health.models import Cursor, Stretch, Structure
from hubbub.features.search import index
from hubbub.features.search.consumers import INDEXER
from hubbub.features.search.index import Kind
from hubbub.features.things.models import CHANGED, Ref
from hubbub.infra.events import outbox
from hubbub.infra.events.runner import run_batch
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores

ROWS_AT_ONCE = 2000

Keys = list[tuple[int, ...]]


async def _inspect(kind: Kind, stores: Stores, after: Cursor) -> Stretch:
    # One snapshot for the rows, the index and the queue, so a change on its way cannot look like drift.
    async with stores.db.connection() as conn, conn.transaction(isolation="repeatable_read", readonly=True):
        keys = await _keys_after(conn, kind, after)
        wrong = await index.differing(conn, kind, keys)
        drifts = await (_drifted_communities if kind == "communities" else _drifted_items)(conn, wrong)
    mend = _mend_communities if kind == "communities" else _mend_items
    return Stretch(
        len(keys),
        keys[-1] if len(keys) == ROWS_AT_ONCE else None,
        [f"the search index is wrong about {name}" for name in drifts],
        partial(mend, stores, wrong) if wrong else None,
    )


async def _keys_after(conn: Connection, kind: Kind, after: Cursor) -> Keys:
    """Of both tables, so that an entry whose row is gone is found too."""
    names = index.KEYS[kind]
    key, first = ", ".join(names), f"ORDER BY {', '.join(names)} LIMIT {ROWS_AT_ONCE}"
    beyond = f"WHERE ({key}) > ({', '.join(f'${n + 1}::bigint' for n in range(len(names)))}) {first}"
    rows = await conn.fetch(
        f"(SELECT {key} FROM {kind} {beyond}) UNION (SELECT {key} FROM search_{kind} {beyond}) {first}",
        *(after or [-1] * len(names)),
    )
    return [tuple(row) for row in rows]


async def _drifted_items(conn: Connection, keys: Keys) -> list[str]:
    waiting = await outbox.waiting(conn, [INDEXER.queue], {key[0] for key in keys}) if keys else set()
    return [ref.public_id for key in keys if waiting.isdisjoint([ref := Ref(*key), ref[:1]])]


async def _drifted_communities(conn: Connection, keys: Keys) -> list[str]:
    rows = await conn.fetch(
        """
        SELECT coalesce('r/' || name, 'community ' || id) FROM unnest($1::bigint[]) AS id
        LEFT JOIN communities USING (id) WHERE indexed_digest IS NOT DISTINCT FROM text_digest
        """,
        [id_ for (id_,) in keys],
    )
    return [name for (name,) in rows]


async def _mend_items(stores: Stores, keys: Keys) -> None:
    """Through the queue, which lets one writer at a time at a post. A worker that holds it does the work instead."""
    async with stores.db.transaction() as conn:
        await outbox.enqueue(conn, INDEXER.queue, CHANGED, [Ref(*key) for key in keys])
    while await run_batch(stores, INDEXER) >= INDEXER.batch_size:
        pass


async def _mend_communities(stores: Stores, keys: Keys) -> None:
    async with stores.db.transaction() as conn:
        await index.update_communities(conn, [id_ for (id_,) in keys])


STRUCTURES = [Structure(f"search of {kind}", partial(_inspect, kind)) for kind in index.KEYS]
