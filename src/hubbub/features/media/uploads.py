"""An upload's way in: announced, received, converted, stored, and then put to use.

The caller has checked that the owner may write.
"""

import asyncio
import secrets
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from hubbub.core.errors import Conflict, Invalid, NotFound, RateLimited, Unavailable
from hubbub.core.ids import format_id, parse_id
from hubbub.features.media import formats, purge, quotas, scratch, store
from hubbub.features.media.formats import Converted
from hubbub.features.media.models import SIZES, Attachment, Media, Purpose, storage_key
from hubbub.infra import idempotency
from hubbub.infra.postgres import Connection
from hubbub.infra.storage import Storage
from hubbub.infra.stores import Stores

LINK_SECONDS = 900
UNUSED_SECONDS = 6 * 3600
MAX_UNUSED = 200


class Ticket(NamedTuple):
    """Lets whoever holds it send one file, once."""

    media_id: int
    secret: str


async def announce(
    stores: Stores,
    owner_id: int,
    content_type: str,
    size: int,
    key: str | None = None,
    *,
    direct: bool = False,
) -> Ticket:
    """Refuses now what can be refused without the bytes. `key` is an idempotency key.

    A `direct` upload is sent to the bucket, and not to `receive`.
    """
    if size < 1:
        raise Invalid("size", "The size is the file's length in bytes, at least 1.")
    formats.check_size(formats.announced_type(content_type), size, "size")
    claim = idempotency.claim_for(key, "media", content_type, size)
    return await _new_ticket(stores, owner_id, size, claim, direct=direct)


async def receive(stores: Stores, ticket: Ticket, chunks: AsyncIterable[bytes]) -> Media:
    secret = await store.secret_of(stores.db, ticket.media_id)
    if secret is None or not secrets.compare_digest(secret.encode(), ticket.secret.encode(errors="replace")):
        raise NotFound("upload link. It may have expired, or been used")
    async with _receiving(stores, ticket.media_id) as size, scratch.new_file(stores.settings.data) as file:
        content_type = await scratch.receive(chunks, file, most=size)
        return await keep(stores, ticket.media_id, file, await scratch.convert(stores, file, content_type))


async def receive_unannounced(stores: Stores, owner_id: int, chunks: AsyncIterable[bytes]) -> Media:
    """For a form, which does not tell a file's size beforehand."""
    await quotas.check(stores.db, owner_id, 1)
    async with scratch.new_file(stores.settings.data) as file:
        content_type = await scratch.receive(chunks, file)
        media_id, _ = await _new_ticket(stores, owner_id, file.stat().st_size)
        async with _receiving(stores, media_id):
            return await keep(stores, media_id, file, await scratch.convert(stores, file, content_type))


async def store_generated(
    stores: Stores, owner_id: int, image: bytes, purpose: Purpose, used_by: int, alt: str = ""
) -> Attachment:
    """Stores an image that the site made itself, for the post, account or community `used_by`.

    The caller puts the result in that one's attributes.
    """
    from hubbub.features.media.convert import images  # Keeps libvips out of the web processes.

    media_id, _ = await _new_ticket(stores, owner_id, len(image))
    async with _receiving(stores, media_id), scratch.new_file(stores.settings.data) as file:
        file.write_bytes(image)
        full = await asyncio.to_thread(images.convert, file, formats.type_of(image[: formats.HEAD_BYTES]))
        media = await keep(stores, media_id, file, full)
    async with stores.db.transaction() as conn:
        await store.put_to_use(conn, [media_id], owner_id, purpose, used_by)
    return media.attached(alt)


async def unused(stores: Stores, owner_id: int, ids: Sequence[int]) -> list[Media]:
    """Those of `ids` that the owner can still put to use, in order."""
    found = await store.ready(stores.db, ids) if ids else {}
    return [
        found[id_]
        for id_ in ids
        if id_ in found and found[id_].owner_id == owner_id and not found[id_].purpose
    ]


def id_in(field: str, typed: str) -> int:
    media_id = parse_id("m", typed)
    if media_id is None:
        raise Invalid(field, "A media id looks like m_2bq7k1. POST /v1/media gives one.")
    return media_id


async def put_to_use(
    conn: Connection,
    ids: Sequence[int],
    *,
    owner_id: int,
    kind: Literal["image", "video"],
    purpose: Purpose,
    used_by: int,
    field: str,
) -> list[Media]:
    """Each must be the owner's, unused and of this kind. A refusal must roll the transaction back."""
    found = await store.put_to_use(conn, ids, owner_id, purpose, used_by)
    for media_id in ids:
        if media_id not in found:
            raise Invalid(
                field,
                f"You have no unused upload {format_id('m', media_id)}. "
                "Its file was never sent, or it has expired or is already in use.",
            )
        if found[media_id].attached().kind != kind:
            raise Invalid(
                field,
                "That is a video, not an image." if kind == "image" else "That is an image, not a video.",
            )
    return [found[media_id] for media_id in ids]


async def _new_ticket(
    stores: Stores, owner_id: int, size: int, claim: idempotency.Claim | None = None, *, direct: bool = False
) -> Ticket:
    ticket = Ticket(await stores.ids.next(), secrets.token_urlsafe(24))
    async with stores.db.transaction() as conn:
        if earlier := await idempotency.earlier_result(conn, owner_id, claim, ticket.media_id):
            # Once the upload has expired, any secret leads to the same refusal.
            return Ticket(earlier, await store.secret_of(conn, earlier) or ticket.secret)
        scratch.check_disk(stores.settings.data, size)
        await quotas.check(conn, owner_id, size)
        if await store.count_unused(conn, owner_id) >= MAX_UNUSED:
            raise RateLimited(
                f"You have {MAX_UNUSED} unused uploads, which is the limit. Post them or let them expire.",
                retry_after=LINK_SECONDS,
            )
        await store.insert(conn, ticket.media_id, owner_id, size, ticket.secret, LINK_SECONDS)
        if direct:
            await store.await_in_bucket(conn, ticket.media_id, UNUSED_SECONDS)
            await quotas.check(conn, owner_id)
    return ticket


@asynccontextmanager
async def _receiving(stores: Stores, media_id: int) -> AsyncIterator[int]:
    """Uses the ticket up, and gives the announced size. If the block fails, nothing of the upload stays."""
    async with stores.db.transaction() as conn:
        begun = await store.begin_receiving(conn, media_id, scratch.ABANDONED_SECONDS)
        if begun is None:
            raise Conflict("This upload link has been used. Ask for a new one.")
        owner_id, size = begun
        await quotas.check(conn, owner_id)
    try:
        yield size
    except Exception:
        await abandon(stores, media_id)
        raise


async def abandon(stores: Stores, media_id: int) -> None:
    with suppress(Unavailable):  # Then it expires by itself.
        async with stores.db.transaction() as conn:
            await store.discard(conn, [media_id])
        await purge.erase(stores, [media_id])


async def keep(stores: Stores, media_id: int, file: Path, full: Converted) -> Media:
    """Stores the sizes that lie beside `file`, and makes the upload ready."""
    stored = sum(file.with_name(size).stat().st_size for size in SIZES)
    scratch.check_disk(stores.settings.data, stored)
    for size in SIZES:
        await stores.part(Storage).put(storage_key(media_id, size), file.with_name(size))
    async with stores.db.transaction() as conn:
        media = await store.finish(conn, media_id, full, stored, UNUSED_SECONDS)
        if media is None:
            raise NotFound("upload")
        await quotas.check(conn, media.owner_id)
    return media
