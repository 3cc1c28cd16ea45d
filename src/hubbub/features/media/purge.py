"""Taking uploads out of the store, every size of them. The caller has authorised it.

Each function may be repeated. If one is cut short, the sweep finishes its work.
"""

from collections.abc import Collection

from hubbub.features.media import store
from hubbub.features.media.models import SIZES, Purpose, incoming_key, storage_key
from hubbub.infra.storage import Storage
from hubbub.infra.stores import Stores

SWEEP_BATCH = 200


async def purge_posts(stores: Stores, post_ids: Collection[int]) -> None:
    async with stores.db.transaction() as conn:
        ids = await store.discard_used_by(conn, post_ids)
    await erase(stores, ids)


async def purge_account(stores: Stores, account_id: int, *, keep_posts: bool = False) -> None:
    """Its avatar, its unused uploads and the media of its posts. An icon stays: it is the community's."""
    keeping: list[Purpose] = ["icon", "post"] if keep_posts else ["icon"]
    async with stores.db.transaction() as conn:
        ids = await store.discard_owned(conn, account_id, keeping=keeping)
    await erase(stores, ids)


async def sweep(stores: Stores) -> None:
    """Erases what expired unused, and what was discarded."""
    while True:
        async with stores.db.transaction() as conn:
            ids = await store.discard_expired(conn, SWEEP_BATCH)
        await erase(stores, ids)
        if len(ids) < SWEEP_BATCH:
            return


async def erase(stores: Stores, discarded: Collection[int]) -> None:
    if discarded:
        keys = [storage_key(id_, size) for id_ in discarded for size in SIZES]
        if stores.settings.media_url:
            keys += map(incoming_key, discarded)
        await stores.part(Storage).delete(keys)
        await store.forget(stores.db, discarded)
