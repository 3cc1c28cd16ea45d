"""Finds new comments their places in their threads."""

from collections.abc import Mapping

from hubbub.features.importer import depths, ledger
from hubbub.features.importer.ledger import AWAITED, ERASED, Entry, Ids
from hubbub.features.importer.models import Record, Source
from hubbub.features.importer.records import blank
from hubbub.features.things import bulk
from hubbub.features.things.store import lock_threads
from hubbub.infra.postgres import Connection, columns

# A comment's parent and depth.
Place = tuple[int | None, int]


async def link(
    conn: Connection, ids: Ids, new: dict[Source, tuple[Record, Entry]], known: dict[Source, Entry]
) -> dict[int, Place]:
    """Adds a placeholder to `new` for each missing parent, and the parents' earlier entries to `known`.

    Replies that waited under a placeholder move to the real comment, whose id holds its true time. The
    placeholder's row stays, and has nothing left to show: a page being built from the old tree still needs it.
    """
    replaced = {known[source].id: entry for source, (_, entry) in new.items() if source in known}
    outside = {(record.post, record.parent) for record, _ in new.values() if record.parent} - new.keys()
    earlier = await ledger.entries(conn, outside)
    known |= earlier
    depth_of = await _depths(conn, list(earlier.values()))

    parents: dict[int, int | None] = {}
    for record, entry in list(new.values()):
        source = record.post, record.parent
        if not record.parent:
            parents[entry.id] = None
        elif source in new:
            parents[entry.id] = new[source][1].id
        elif source in earlier and earlier[source].id in depth_of:
            parents[entry.id] = earlier[source].id
        else:
            # A parent that has an entry and no row was purged here.
            written = ERASED if source in earlier and earlier[source].written != AWAITED else AWAITED
            stand_in = Entry(entry.post_id, ids.at(record.created), -1, written)
            new[source] = blank(Record(*source, record.created), "deleted"), stand_in
            parents[stand_in.id], parents[entry.id] = None, stand_in.id

    before = await _threads(conn, {entry.post_id for entry in replaced.values()})
    for id_, (_, parent, _) in before.items():
        depth_of.pop(id_, None)
        if parent in replaced:
            parents[id_] = replaced[parent].id
        else:
            parents[id_] = parent if parent in before else None
    depths.settle(parents, depth_of)
    await bulk.move_comments(
        conn,
        [
            (post_id, id_, parents[id_], depth_of[id_])
            for id_, (post_id, parent, depth) in before.items()
            if (parent, depth) != (parents[id_], depth_of[id_])
        ],
    )
    return {entry.id: (parents[entry.id], depth_of[entry.id]) for _, entry in new.values()}


async def _depths(conn: Connection, comments: list[Entry]) -> dict[int, int]:
    if not comments:
        return {}
    rows = await conn.fetch(
        """
        SELECT id, depth FROM unnest($1::bigint[], $2::bigint[]) AS given (post_id, id)
        JOIN comments USING (post_id, id)
        """,
        *columns(entry.ref for entry in comments),
    )
    return {row[0]: row[1] for row in rows}


async def _threads(conn: Connection, post_ids: set[int]) -> Mapping[int, tuple[int, int | None, int]]:
    """(post, parent, depth) of every comment on these posts."""
    if not post_ids:
        return {}
    await lock_threads(conn, post_ids, to_move=True)
    rows = await conn.fetch(
        "SELECT id, post_id, parent_id, depth FROM comments WHERE post_id = ANY ($1::bigint[])", post_ids
    )
    return {id_: (post_id, parent, depth) for id_, post_id, parent, depth in rows}
