"""A thread's index as the rows define it. PostgreSQL packs the records, which spares Python a row each."""

from collections.abc import Iterable, Sequence

from hubbub.features.threads.nodes import MODERATOR_SHIFT, RECORD
from hubbub.infra.postgres import Row, Sql, columns
from hubbub.infra.postgres.fragments import head

# So that no statement runs out of time, however long the thread and busy the machine.
RECORDS_AT_ONCE = 100_000
# Nearly all threads have fewer comments than this.
SHORT_THREAD = 200

_RECORDS = f"""
    string_agg(
        int8send(id) || int8send(coalesce(parent_id, 0)) || int4send(depth) || int4send(version)
        || int4send(listed::int + ((listed OR state IN ('held', 'removed'))::int << {MODERATOR_SHIFT}))
        || int4send(ups - downs) || float4send(best(ups, downs)::float4)
        || float4send(controversy(ups, downs)::float4),
        ''
    )
"""
_ROWS = "SELECT post_id, id, parent_id, depth, version, listed, state, ups, downs FROM comments"
_STRETCH = f"""
    SELECT {_RECORDS}, max(id) FROM ({_ROWS} WHERE post_id = $1 AND id > $2 ORDER BY id LIMIT $3) AS stretch
"""
_BEGINNINGS = f"""
    SELECT post_id, {_RECORDS} FROM unnest($1::bigint[]) AS post,
        LATERAL {head(f"{_ROWS} WHERE post_id = post AND on_shards_of(post_id, $1::bigint[])", "id", "$2")} AS beginning
    GROUP BY post_id
"""
_GIVEN = """
    unnest($1::bigint[], $2::bigint[]) AS given (ref_post, ref_comment)
    JOIN comments ON post_id = ref_post AND id = ref_comment AND on_shards_of(post_id, $1::bigint[])
"""


async def all_records(sql: Sql, post_id: int) -> bytes:
    """Not as of one moment: what changes meanwhile is in the thread's log."""
    pieces, last_id = [], 0
    while True:
        ((records, last_id),) = await sql.fetch(_STRETCH, post_id, last_id, RECORDS_AT_ONCE)
        pieces.append(records or b"")
        if len(pieces[-1]) < RECORDS_AT_ONCE * RECORD.size:
            return b"".join(pieces)


async def records_if_short(sql: Sql, post_ids: Sequence[int]) -> list[bytes | None]:
    """`all_records` of each thread in one statement, but None for a long one."""
    found = {row[0]: row[1] for row in await sql.fetch(_BEGINNINGS, set(post_ids), SHORT_THREAD)}
    each = (found.get(post_id, b"") for post_id in post_ids)
    return [records if len(records) < SHORT_THREAD * RECORD.size else None for records in each]


async def records_by_post(sql: Sql, refs: Iterable[Sequence[int]]) -> dict[int, bytes]:
    arrays = columns({(ref[0], ref[1]) for ref in refs})
    rows = arrays and await sql.fetch(f"SELECT post_id, {_RECORDS} FROM {_GIVEN} GROUP BY post_id", *arrays)
    return {row[0]: row[1] for row in rows}


async def screened_with_authors(sql: Sql, refs: Iterable[Sequence[int]]) -> list[Row]:
    """(author, post, comment) of those that have been through screening."""
    if arrays := columns(refs):
        return await sql.fetch(
            f"SELECT author_id, post_id, id FROM {_GIVEN} WHERE screened > 0 AND author_id IS NOT NULL",
            *arrays,
        )
    return []
