"""Uploads that go straight to the bucket, and are checked when their owner puts them to use.

What was sent is read once, and only what is made from that reading is served, under other names. So sending
another file to the same link changes nothing.
"""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from hubbub.core.errors import Invalid, NotFound, Problem, TooLarge, Unavailable
from hubbub.core.ids import format_id, from_base36, time_of
from hubbub.features.media import scratch, store, uploads
from hubbub.features.media.models import INCOMING, incoming_key
from hubbub.infra.storage import Storage
from hubbub.infra.stores import Stores

POLL_SECONDS = 0.2
WAIT_SECONDS = scratch.WAIT_FOR_TURN_SECONDS + scratch.CONVERT_SECONDS


async def link(stores: Stores, media_id: int, size: int) -> str:
    """Dated by the id, so that a repeated request gets the same link, and no more time."""
    return await stores.part(Storage).upload_link(
        incoming_key(media_id), size, time_of(media_id), uploads.LINK_SECONDS
    )


async def collect(stores: Stores, owner_id: int, ids: Collection[int], field: str) -> None:
    """Checks and converts those of the owner's uploads that wait in the bucket. Call it before `put_to_use`."""
    if not ids or not stores.settings.media_url:
        return
    try:
        async with asyncio.timeout(WAIT_SECONDS * len(ids)):
            waiting = set(ids)
            while states := await store.unfinished(stores.db, waiting, owner_id):
                waiting = {id_ for id_ in states if states[id_] == "receiving"}
                for media_id in sorted(states.keys() - waiting):
                    if not await _take_in(stores, media_id, field):
                        waiting.add(media_id)
                if waiting:  # Another request has them in hand: most likely this one, sent twice.
                    await asyncio.sleep(POLL_SECONDS)
    except TimeoutError:
        raise Unavailable("The upload is still being processed.") from None


async def _take_in(stores: Stores, media_id: int, field: str) -> bool:
    """False if another request got there first."""
    storage, key, name = stores.part(Storage), incoming_key(media_id), format_id("m", media_id)
    size = await store.begin_collecting(stores.db, media_id, scratch.ABANDONED_SECONDS)
    if size is None:
        return False
    try:
        async with scratch.new_file(stores.settings.data) as file:
            # One byte more shows up a store that did not hold the sender to the signed size.
            content_type = await scratch.receive(await storage.stream(key, 0, size + 1), file, most=size)
            await uploads.keep(stores, media_id, file, await scratch.convert(stores, file, content_type))
    except (Invalid, TooLarge) as refusal:
        await uploads.abandon(stores, media_id)
        refusal.args, refusal.field = (f"{name}: {refusal}",), field
        raise
    except Problem as problem:
        # The file is not at fault, so it can be tried again.
        await store.put_back(stores.db, media_id, time_of(media_id), uploads.UNUSED_SECONDS)
        if isinstance(problem, NotFound):
            raise Invalid(field, f"The file of {name} has not been sent to its upload_url.") from None
        raise
    with suppress(Unavailable):  # Then `clear_strays` takes it.
        await storage.delete([key])
    return True


async def clear_strays(stores: Stores) -> None:
    """A link works until it expires, so a file can arrive after its upload was used or discarded."""
    if stores.settings.media_url:
        storage = stores.part(Storage)
        async for keys in storage.keys_under(INCOMING):
            ids = {key: from_base36(key.rpartition("/")[2]) or 0 for key in keys}
            expected = await store.unfinished(stores.db, set(ids.values()))
            await storage.delete(key for key, id_ in ids.items() if id_ not in expected)
