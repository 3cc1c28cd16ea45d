"""Blanks posts and comments for good. Their rows stay, so that replies keep their place."""

from collections.abc import Collection

from hubbub.features.media import store as media
from hubbub.features.things import changes
from hubbub.features.things.models import CHANGED, Ref
from hubbub.infra.events import emit
from hubbub.infra.postgres import Connection, columns

# (post,): its link is gone. Its domain stays until the post has been taken out of that domain's listings.
POST_ERASED = "post_erased"

# As a new revision, so that neither a verdict in flight nor a later import writes over it.
_BLANK = """
    version = version + 1, revision = revision + 1, screened = revision + 1,
    body = '', body_html = '', draft = NULL, draft_html = NULL,
    attrs = jsonb_strip_nulls(jsonb_set('{}', '{imported}', coalesce(attrs -> 'imported', 'null')))
"""


async def erase(conn: Connection, refs: Collection[Ref]) -> list[int]:
    """The caller has authorised it. Returns their media, for `media.purge.erase` after the commit."""
    await changes.set_state(conn, refs, "deleted", only_from=("visible", "held", "removed"))
    post_ids = [ref.post_id for ref in refs if not ref.comment_id]
    if comments := columns(sorted(ref for ref in refs if ref.comment_id)):
        await conn.execute(
            f"""
            UPDATE comments SET {_BLANK} FROM unnest($1::bigint[], $2::bigint[]) AS ref (post, comment)
            WHERE post_id = ref.post AND id = ref.comment
            """,
            *comments,
        )
    await conn.execute(
        f"UPDATE posts SET {_BLANK}, title = '', url = NULL WHERE id = ANY ($1::bigint[])",
        post_ids,
    )
    await emit(conn, CHANGED, refs)
    await emit(conn, POST_ERASED, [(post_id,) for post_id in post_ids])
    return await media.discard_used_by(conn, post_ids)


async def take_domains(conn: Connection, post_ids: Collection[int]) -> set[str]:
    """Finishes erasing these posts, and returns the domains that they linked to."""
    rows = await conn.fetch(
        """
        UPDATE posts SET version = version + 1, domain = NULL
        WHERE id = ANY ($1::bigint[]) AND domain IS NOT NULL RETURNING old.domain
        """,
        post_ids,
    )
    return {domain for (domain,) in rows}
