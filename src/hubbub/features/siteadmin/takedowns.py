"""Requests to take something down, which anyone may send, and the purge that answers them."""

import re
from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct

from hubbub.core import text
from hubbub.core.errors import Invalid, NotFound
from hubbub.core.ids import from_base36, time_of, to_base36
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts.admins import record
from hubbub.features.communities.rules import MAX_REASON
from hubbub.features.media import purge as media
from hubbub.features.moderation import reviews
from hubbub.features.siteadmin import paging, quotations
from hubbub.features.siteadmin.authority import acting_as, require_admin
from hubbub.features.things import erasure
from hubbub.features.things import queries as things
from hubbub.features.things import store as thing_rows
from hubbub.features.things.models import Ref, Thing
from hubbub.infra.postgres import Sql
from hubbub.infra.stores import Stores

MAX_LINK = 2000
MAX_CONTACT = 300
MAX_EXPLANATION = 5000
KEPT_AFTER_CLOSING = timedelta(days=90)

# A community or an account may be named like an id, so the name in a link is passed over.
_PLACE = re.compile(r"/[ru]/[^/]+")
_ITEM_ID = re.compile(r"(?<!\w)[pc]_[0-9a-z]{1,13}(?!\w)", re.IGNORECASE)


class NewTakedown(Struct, frozen=True):
    link: str
    explanation: str
    contact: str = ""


class Takedown(Struct, frozen=True):
    id: int
    state: Literal["open", "purged", "closed"]
    link: str
    explanation: str
    contact: str
    thing_id: str | None

    @property
    def public_id(self) -> str:
        return to_base36(self.id)

    @property
    def created_at(self) -> datetime:
        return time_of(self.id)


async def request(stores: Stores, new: NewTakedown) -> None:
    """The sender learns nothing of whether the link leads anywhere."""
    link = text.line("link", new.link, most=MAX_LINK, required=True)
    explanation = text.block("explanation", new.explanation, most=MAX_EXPLANATION, required=True)
    contact = text.line("contact", new.contact, most=MAX_CONTACT)
    thing = await _linked(stores.db, link)
    await stores.db.execute(
        """
        INSERT INTO takedown_requests (id, link, explanation, contact, post_id, comment_id)
        VALUES ($1, $2, $3, $4, $5, $6)
        """,
        await stores.ids.next(),
        link,
        explanation,
        contact,
        *(thing.ref if thing else (None, None)),
    )


async def list_requests(
    stores: Stores, viewer: Viewer, *, still_open: bool, after: str | None
) -> tuple[list[Takedown], str | None]:
    require_admin(viewer)
    rows = await stores.db.fetch(
        """
        SELECT post_id, comment_id, id, state, link, explanation, contact FROM takedown_requests
        WHERE (state = 'open') = $1 AND id < $2 ORDER BY id DESC LIMIT $3
        """,
        still_open,
        paging.before(after),
        paging.FETCHED,
    )
    return paging.cut(
        [
            Takedown(id_, state, link, why, contact, Ref(post_id, comment_id).public_id if post_id else None)
            for post_id, comment_id, id_, state, link, why, contact in rows
        ]
    )


async def close_request(stores: Stores, viewer: Viewer, public_id: str) -> None:
    async with acting_as(stores, viewer) as conn:
        closed = await conn.fetchval(
            """
            UPDATE takedown_requests SET state = 'closed', closed_at = now()
            WHERE id = $1 AND state = 'open' RETURNING true
            """,
            from_base36(public_id) or 0,
        )
        if not closed:
            raise NotFound("open request")
        await record(conn, viewer.id, "close_takedown_request")


async def item_to_purge(stores: Stores, viewer: Viewer, link: str) -> Thing:
    """Takes a link or an id. It finds items that their authors deleted too, whose text is still stored."""
    require_admin(viewer)
    thing = await _linked(stores.db, link[:MAX_LINK])
    if thing is None:
        raise Invalid("link", "That is not the link or the id of a post or comment on this site.")
    return thing


async def purge(stores: Stores, viewer: Viewer, ref: Ref, reason: str) -> None:
    """There is no undo, and the log keeps only the reason."""
    reason = text.line("reason", reason, most=MAX_REASON, required=True)
    async with acting_as(stores, viewer) as conn:
        thing = await reviews.lock(conn, ref)
        if thing is None:
            raise NotFound("item")
        discarded = await erasure.erase(conn, [ref])
        await quotations.erase(conn, thing)
        # A request may well quote what it complains of.
        await conn.execute(
            """
            UPDATE takedown_requests SET state = 'purged', closed_at = now(), link = $3, explanation = ''
            WHERE post_id = $1 AND comment_id = $2
            """,
            *ref,
            ref.public_id,
        )
        await record(conn, viewer.id, "purge", reason)
    await media.erase(stores, discarded)


async def expire(sql: Sql) -> None:
    await sql.execute(
        "DELETE FROM takedown_requests WHERE closed_at < now() - $1::interval", KEPT_AFTER_CLOSING
    )


async def _linked(sql: Sql, link: str) -> Thing | None:
    """A comment's link holds its post's id and then its own."""
    ids = _ITEM_ID.findall(_PLACE.sub("/", link, count=1))
    try:
        ref = await things.locate(sql, ids[-1] if ids else "")
    except NotFound:
        return None
    return (await thing_rows.load(sql, [ref])).get(ref.id)
