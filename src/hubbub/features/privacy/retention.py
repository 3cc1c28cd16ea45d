"""Purges the text of deleted items. Their media goes as soon as they are deleted."""

from collections.abc import Collection
from datetime import timedelta

from hubbub.features.siteadmin import quotations
from hubbub.features.things import erasure
from hubbub.features.things import store as things
from hubbub.features.things.models import CHANGED, Ref
from hubbub.infra.events import Batch
from hubbub.infra.postgres import Connection, columns
from hubbub.infra.stores import Stores

# Long enough for an admin to look into abuse that its author has deleted.
KEPT_FOR = timedelta(days=7)
AT_ONCE = 200

_GIVEN = "unnest($1::bigint[], $2::bigint[]) AS given (ref_post, ref_comment)"
# An import's placeholders have no author and no text, and must stay as they are for a later import to fill.
_UNPURGED = "state = 'deleted' AND author_id IS NOT NULL"
_NOTE = f"""
    INSERT INTO deleted_items (post_id, comment_id)
    SELECT ref_post, ref_comment FROM {_GIVEN} JOIN posts ON id = ref_post
    WHERE ref_comment = 0 AND {_UNPURGED} AND title <> ''
    UNION ALL
    SELECT ref_post, ref_comment FROM {_GIVEN} JOIN comments ON (post_id, id) = (ref_post, ref_comment)
    WHERE ref_comment <> 0 AND {_UNPURGED} AND (body <> '' OR draft IS NOT NULL)
    ON CONFLICT DO NOTHING
"""
_TAKE_DUE = """
    DELETE FROM deleted_items WHERE (post_id, comment_id) IN (
        SELECT post_id, comment_id FROM deleted_items WHERE deleted_at < now() - $1::interval LIMIT $2
    ) RETURNING post_id, comment_id
"""
_MODERATED = """
    WITH item (id, home, post, comment) AS (
        SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[])
    )
    SELECT item.id FROM item JOIN reviews ON (community_id, post_id, comment_id) = (home, post, comment)
    UNION
    SELECT item.id FROM item JOIN mod_log ON (community_id, post_id, coalesce(comment_id, 0)) = (home, post, comment)
"""


async def note_deletions(batch: Batch) -> None:
    if refs := columns({(ref[0], ref[1]) for ref in batch.of(CHANGED)}):
        await batch.conn.execute(_NOTE, *refs)


async def purge_due(stores: Stores) -> None:
    taken = AT_ONCE
    while taken == AT_ONCE:
        async with stores.db.transaction() as conn:
            due = await conn.fetch(_TAKE_DUE, KEPT_FOR, AT_ONCE)
            await purge(conn, [Ref(*row) for row in due])
        taken = len(due)


async def purge(conn: Connection, refs: Collection[Ref]) -> None:
    """Deletes and blanks these items, along with whatever may quote them. Their event removes their files."""
    if not (items := await things.load(conn, refs, with_text=False)):
        return
    await erasure.erase(conn, refs)
    # Few items have ever met a rule or a moderator, and only those can have been quoted.
    places = columns((id_, item.community_id, *item.ref) for id_, item in items.items())
    for (id_,) in await conn.fetch(_MODERATED, *places):
        await quotations.erase(conn, items[id_])
