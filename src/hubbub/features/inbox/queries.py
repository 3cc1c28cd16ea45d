"""Reading an inbox."""

import asyncio
from collections.abc import Callable

from msgspec.structs import replace

from hubbub.core import markdown
from hubbub.core.cursors import CursorFormat
from hubbub.core.ids import MAX_ID
from hubbub.features.access.viewer import Viewer
from hubbub.features.inbox import store
from hubbub.features.inbox.models import Entry, InboxPage
from hubbub.features.inbox.visibility import entries_of
from hubbub.features.notices import store as notices
from hubbub.infra.stores import Stores

# Past a run of hidden notices this long, a page comes back short, with a cursor.
MOST_EXAMINED = 500
REFILL_CHUNK = 100

_CURSOR = CursorFormat(b"I", "q")


async def page(
    stores: Stores,
    viewer: Viewer,
    *,
    limit: int,
    after: str | None = None,
    unread_only: bool = False,
    keep: Callable[[Entry], bool] | None = None,
) -> InboxPage:
    """Newest first. The hidden notices that it passes stop counting as unread, with no need for the worker."""
    before: int = _CURSOR.unpack(after)[0] if after else MAX_ID
    entries: list[Entry] = []
    hidden = []
    examined, chunk, has_more = 0, limit + 1, True
    while has_more and len(entries) <= limit and examined < MOST_EXAMINED:
        found = await notices.newest(
            stores.db, viewer.id, before=before, limit=chunk, unread_only=unread_only
        )
        shown = await entries_of(stores, {viewer.id: viewer}, found)
        entries += filter(keep, filter(None, shown))
        hidden += [each for each, entry in zip(found, shown, strict=True) if not (entry or each.is_read)]
        before = found[-1].id if found else before
        examined, chunk, has_more = examined + len(found), REFILL_CHUNK, len(found) == chunk
    if len(entries) > limit:
        entries, before, has_more = entries[:limit], entries[limit - 1].id, True
    if hidden:
        async with stores.db.transaction() as conn:
            await notices.dismiss(conn, hidden)
    return InboxPage(
        await _completed(stores, viewer, entries),
        await notices.unread_count(stores.db, viewer.id),
        _CURSOR.pack(before) if has_more else None,
    )


async def conversation_of(stores: Stores, viewer: Viewer, notice_id: int) -> tuple[str, int] | None:
    """The community's name and the conversation's id, if this is a notice of modmail that the viewer may see."""
    found = await notices.newest(stores.db, viewer.id, before=min(notice_id + 1, MAX_ID), limit=1)
    for each, entry in zip(found, await entries_of(stores, {viewer.id: viewer}, found), strict=True):
        if each.id == notice_id and entry and entry.community and each.notice.conversation_id:
            return entry.community, each.notice.conversation_id
    return None


async def is_muted(stores: Stores, viewer: Viewer, post_id: int) -> bool:
    return bool(await store.muted(stores.db, [(viewer.id, post_id)]))


async def _completed(stores: Stores, viewer: Viewer, entries: list[Entry]) -> list[Entry]:
    muted = await store.muted(stores.db, ((viewer.id, e.card.thing.post_id) for e in entries if e.card))
    texts = {entry.text for entry in entries if entry.text}
    html = await asyncio.to_thread(lambda: {text: markdown.render(text) for text in texts}) if texts else {}
    return [
        replace(
            entry,
            text_html=html.get(entry.text, ""),
            muted=entry.card is not None and (viewer.id, entry.card.thing.post_id) in muted,
        )
        for entry in entries
    ]
