"""What people and communities show of themselves: a bio, an avatar, an icon."""

from hubbub.core import text
from hubbub.features.access import gate
from hubbub.features.access.queries import community_to_moderate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.communities import store as communities
from hubbub.features.media import direct, uploads
from hubbub.features.media import store as media
from hubbub.features.media.models import Purpose
from hubbub.features.modlog import store as modlog
from hubbub.infra import cdn
from hubbub.infra.postgres import Connection
from hubbub.infra.stores import Stores

MAX_BIO = 500


async def set_bio(stores: Stores, viewer: Viewer, typed: str) -> None:
    gate.enforce(gate.refusal_to_write(viewer))
    bio = text.block("bio", typed.strip(), most=MAX_BIO)
    async with stores.db.transaction() as conn:
        await accounts.update_attrs(conn, viewer.id, bio=bio)


async def set_avatar(stores: Stores, viewer: Viewer, media_id: int | None) -> None:
    """None removes it, which even a suspended account may do."""
    if media_id:
        gate.enforce(gate.refusal_to_write(viewer))
        await direct.collect(stores, viewer.id, [media_id], "media_id")
    async with stores.db.transaction() as conn:
        await accounts.update_attrs(conn, viewer.id, avatar=media_id)
        await _replace(conn, viewer, media_id, "avatar", viewer.id)


async def set_icon(stores: Stores, viewer: Viewer, name: str, media_id: int | None) -> None:
    """None removes it."""
    community = await community_to_moderate(stores, viewer, name)
    if media_id == community.attrs.icon:
        return
    if media_id:
        await direct.collect(stores, viewer.id, [media_id], "media_id")
    async with stores.db.transaction() as conn:
        await communities.update_attrs(conn, community.id, icon=media_id)
        await accounts.touch(conn, viewer.id)
        await _replace(conn, viewer, media_id, "icon", community.id)
        change = "New icon" if media_id else "Icon removed"
        await modlog.append(conn, [modlog.Action(community.id, viewer.id, "edit_settings", change)])


async def _replace(
    conn: Connection, viewer: Viewer, media_id: int | None, purpose: Purpose, holder_id: int
) -> None:
    """The holder's row is locked by now, so of two changes at once the later sees the earlier's picture."""
    if media_id:
        present = (await media.ready(conn, [media_id])).get(media_id)
        if present is None or present.used_by != holder_id:
            await uploads.put_to_use(
                conn,
                [media_id],
                owner_id=viewer.id,
                kind="image",
                purpose=purpose,
                used_by=holder_id,
                field="media_id",
            )
    if await media.discard_used_by(conn, [holder_id], but=media_id or 0):
        await cdn.withdraw_community(conn, holder_id)
