"""All of a member's data as one ZIP file, written while it is sent."""

import asyncio
import io
import time
import zipfile
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import msgspec

from hubbub.core.errors import NotFound
from hubbub.core.ids import format_id
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import emails, logins, two_factor
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.tokens import Credential
from hubbub.features.apps import grants, registry
from hubbub.features.communities import store as communities
from hubbub.features.inbox import queries as inbox
from hubbub.features.media import store as media
from hubbub.features.media.models import storage_key
from hubbub.features.preferences import store as preferences
from hubbub.features.privacy.sections import SECTIONS, Record, pages_of
from hubbub.infra.rate_limits import Limit, RateLimiter
from hubbub.infra.storage import Storage
from hubbub.infra.stores import Stores

EXPORTS = Limit("exports", "account", 3, 3600)
NOTICES_AT_ONCE = 100

_JSON = msgspec.json.Encoder()


class _Outlet(io.RawIOBase):
    """Holds what the ZIP writer has produced until it is sent. It cannot seek, so the writer never goes back."""

    def __init__(self) -> None:
        self._waiting = bytearray()

    def write(self, data: Any) -> int:
        self._waiting += data
        return len(data)

    def take(self) -> bytes:
        taken, self._waiting = self._waiting, bytearray()
        return bytes(taken)


def file_name(viewer: Viewer) -> str:
    return f"{viewer.name}-{time.strftime('%Y-%m-%d', time.gmtime())}.zip"


async def begin(stores: Stores, viewer: Viewer) -> AsyncIterator[bytes]:
    """Raises RateLimited here, before the first byte. A download that fails later is no valid ZIP file."""
    if stores.settings.rate_limits:
        await stores.part(RateLimiter).spend_exactly(EXPORTS, viewer.id)
    return _zipped(_files(stores, viewer))


async def _zipped(files: AsyncIterator[tuple[str, AsyncIterator[bytes]]]) -> AsyncIterator[bytes]:
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w") as archive:
        async for name, chunks in files:
            info = zipfile.ZipInfo(name, time.gmtime()[:6])
            info.compress_type = zipfile.ZIP_DEFLATED
            # Its size is not known beforehand, so it may be past the 2 GB of the older format.
            with archive.open(info, "w", force_zip64=True) as file:
                async for chunk in chunks:
                    await asyncio.to_thread(file.write, chunk)
                    if ready := outlet.take():
                        yield ready
    yield outlet.take()


async def _files(stores: Stores, viewer: Viewer) -> AsyncIterator[tuple[str, AsyncIterator[bytes]]]:
    yield "profile.json", _profile(stores, viewer)
    for section in SECTIONS:
        yield f"{section.name}.jsonl", _lines(pages_of(stores, section, viewer.id))
    yield "inbox.jsonl", _lines(_notices(stores, viewer))
    storage = stores.part(Storage)
    for upload in await media.of_account(stores.db, viewer.id):
        key, suffix = storage_key(upload.id, "full"), upload.content_type.partition("/")[2]
        with suppress(NotFound):  # It was deleted since the list was read.
            chunks = await storage.stream(key, 0, await storage.size(key))
            yield f"uploads/{format_id('m', upload.id)}.{suffix}", chunks


async def _lines(pages: AsyncIterator[list[Record]]) -> AsyncIterator[bytes]:
    async for page in pages:
        yield _JSON.encode_lines(page)


async def _profile(stores: Stores, viewer: Viewer) -> AsyncIterator[bytes]:
    db, attrs = stores.db, viewer.attrs
    feeds = await preferences.custom_feeds(db, viewer.id)
    homes = await communities.by_ids(db, {id_ for ids in feeds.values() for id_ in ids})
    sessions = await logins.sessions_of(db, Credential(viewer.id, b""))
    profile = {
        "username": viewer.name,
        "created_at": viewer.created_at,
        "state": viewer.state,
        "is_admin": viewer.is_admin,
        **msgspec.structs.asdict(attrs),
        "avatar": attrs.avatar and format_id("m", attrs.avatar),
        "invite": attrs.invite is not None,
        "karma": await accounts.karma_of(db, viewer.id),
        "email": await emails.of_account(db, viewer.id),
        "two_factor": (await two_factor.status(db, viewer.id)).enabled,
        "logins": sessions,
        "apps": await registry.owned_by(db, viewer.id),
        "allowed_apps": await grants.allowed_by(db, viewer.id),
        "custom_feeds": {
            name: [homes[id_].name for id_ in ids if id_ in homes] for name, ids in feeds.items()
        },
    }
    yield msgspec.json.format(_JSON.encode(profile))


async def _notices(stores: Stores, viewer: Viewer) -> AsyncIterator[list[Record]]:
    """As the inbox shows them now, with other people's items left as links."""
    after = None
    while True:
        found = await inbox.page(stores, viewer, limit=NOTICES_AT_ONCE, after=after)
        yield [
            {"kind": e.kind, "created_at": e.created_at, "subject": e.subject, "body": e.text, "link": e.link}
            for e in found.entries
        ]
        if not (after := found.after):
            return
