"""Keeps the index equal to the text that has passed screening and is visible."""

from collections.abc import AsyncIterator, Iterable, Sequence
from itertools import groupby
from typing import Literal, TypeAlias

from hubbub.features.communities import store as communities
from hubbub.features.search import documents
from hubbub.infra.postgres import Connection, Sql, columns

Kind = Literal["posts", "comments", "communities"]
# A row's key, its community, and its tsvector, which is None if it does not belong in the index.
Entry: TypeAlias = tuple[int | str | None, ...]

KEYS: dict[Kind, tuple[str, ...]] = {"posts": ("id",), "comments": ("post_id", "id"), "communities": ("id",)}
# Text is read and cut this much at a time, which bounds memory and lets the worker's other queues run.
CHUNK_BYTES = 200_000
COMMUNITIES_AT_ONCE = 500

_HEADINGS = {"posts": "title, concat_ws(' ', attrs -> 'flair' ->> 'text', domain)", "comments": "'', ''"}


def _given(kind: Kind, **others: str) -> str:
    names = dict.fromkeys(KEYS[kind], "bigint") | others
    arrays = ", ".join(f"${n}::{type_}[]" for n, type_ in enumerate(names.values(), start=1))
    return f"unnest({arrays}) AS given ({', '.join(names)})"


async def update(conn: Connection, kind: Kind, keys: Iterable[Sequence[int]]) -> None:
    """Reads these rows as they are now. The caller sees to it that nobody else updates the same ones."""
    key, table, wrote = ", ".join(KEYS[kind]), f"search_{kind}", False
    async for chunk in _entries(conn, kind, keys):
        if gone := [entry[:-2] for entry in chunk if entry[-1] is None]:
            await conn.execute(
                f"DELETE FROM {table} WHERE ({key}) IN (SELECT * FROM {_given(kind)})", *columns(gone)
            )
        if kept := [entry for entry in chunk if entry[-1] is not None]:
            wrote = True
            await conn.execute(
                f"""
                INSERT INTO {table} AS t ({key}, community_id, words)
                SELECT {key}, community_id, words::tsvector
                FROM {_given(kind, community_id="bigint", words="text")}
                ON CONFLICT ({key}) DO UPDATE SET community_id = excluded.community_id, words = excluded.words
                WHERE (t.community_id, t.words) <> (excluded.community_id, excluded.words)
                """,
                *columns(kept),
            )
    if wrote:
        # Every search reads the whole pending list, and one merge a batch is cheaper than one a row.
        await conn.execute(f"SELECT gin_clean_pending_list('{table}_words')")


async def differing(conn: Connection, kind: Kind, keys: Iterable[Sequence[int]]) -> list[tuple[int, ...]]:
    """Those of the keys that `update` would change."""
    key = ", ".join(KEYS[kind])
    found: list[tuple[int, ...]] = []
    async for chunk in _entries(conn, kind, keys):
        rows = await conn.fetch(
            f"""
            SELECT {key} FROM {_given(kind, community_id="bigint", words="text")}
            LEFT JOIN search_{kind} t USING ({key})
            WHERE (t.community_id, t.words) IS DISTINCT FROM (given.community_id, given.words::tsvector)
            """,
            *columns(chunk),
        )
        found += map(tuple, rows)
    return found


async def changed_communities(sql: Sql) -> list[int]:
    rows = await sql.fetch(
        "SELECT id FROM communities WHERE indexed_digest IS DISTINCT FROM text_digest ORDER BY id LIMIT $1",
        COMMUNITIES_AT_ONCE,
    )
    return [id_ for (id_,) in rows]


async def update_communities(conn: Connection, ids: Sequence[int]) -> None:
    """Their rows stay locked until the commit, so the text that is read is the one whose digest is kept."""
    if not ids:
        return
    await conn.execute(
        "UPDATE communities SET indexed_digest = text_digest WHERE id = ANY ($1::bigint[])", ids
    )
    await update(conn, "communities", [(id_,) for id_ in ids])


async def _entries(conn: Connection, kind: Kind, keys: Iterable[Sequence[int]]) -> AsyncIterator[list[Entry]]:
    wanted = sorted(set(map(tuple, keys)))
    if not wanted:
        return
    if kind == "communities":
        found = await communities.by_ids(conn, [id_ for (id_,) in wanted])
        yield [
            (id_, id_, documents.of_community(found[id_])) if id_ in found else (id_, None, None)
            for (id_,) in wanted
        ]
        return
    key, width = ", ".join(KEYS[kind]), len(KEYS[kind])
    source = f"{_given(kind)} LEFT JOIN {kind} USING ({key})"
    sizes = await conn.fetch(
        f"""
        SELECT sum(coalesce(octet_length(body_html), 0) + 100) OVER (ORDER BY {key}) / {CHUNK_BYTES}, {key}
        FROM {source} ORDER BY {key}
        """,
        *columns(wanted),
    )
    for _, chunk in groupby(map(tuple, sizes), key=lambda row: row[0]):
        rows = await conn.fetch(
            f"SELECT {key}, listed, id, community_id, author_id, {_HEADINGS[kind]}, body_html FROM {source}",
            *columns(row[1:] for row in chunk),
        )
        yield [
            (*row[:width], row[width + 2], documents.of_item(*row[width + 1 :]))
            if row[width]
            else (*row[:width], None, None)
            for row in rows
        ]
