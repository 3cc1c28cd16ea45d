"""Between records and the rows of posts and comments."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from hubbub.features.importer.ledger import Entry
from hubbub.features.importer.linking import Place
from hubbub.features.importer.models import Record
from hubbub.features.things.bulk import CommentRow, PostRow, totals_of
from hubbub.features.things.models import Ref
from hubbub.infra.postgres import Connection, columns


class Stored(NamedTuple):
    """An imported item as it is now."""

    author_id: int | None
    state: str
    base_score: int
    is_altered: bool  # It was edited here, or removed with a reason.


def post_row(record: Record, entry: Entry, community_id: int, author_id: int | None) -> PostRow:
    return PostRow(
        entry.id,
        community_id,
        author_id,
        datetime.fromtimestamp(record.created, UTC),
        record.title,
        record.body,
        record.body_html,
        "link" if record.url else "text",
        record.url,
        record.domain,
        record.score,
        *totals_of(record.score),
        state=record.state,
        edited_at=_edited_at(record),
        attrs=record.attrs,
    )


def comment_row(
    record: Record, entry: Entry, community_id: int, author_id: int | None, place: Place = (None, 0)
) -> CommentRow:
    return CommentRow(
        entry.post_id,
        entry.comment_id,
        *place,
        community_id,
        author_id,
        datetime.fromtimestamp(record.created, UTC),
        record.body,
        record.body_html,
        record.score,
        *totals_of(record.score),
        record.state,
        _edited_at(record),
        record.attrs,
    )


async def lock(conn: Connection, refs: Sequence[Ref]) -> dict[int, Stored]:
    """By id. The items are all posts or all comments."""
    if not refs:
        return {}
    table, key = ("comments", "post_id") if refs[0].comment_id else ("posts", "id")
    rows = await conn.fetchmany(
        f"""
        SELECT id, author_id, state, base_score, revision > 1 OR attrs ? 'removal_reason'
        FROM {table} WHERE {key} = $1 AND id = ANY ($2::bigint[]) ORDER BY id FOR UPDATE
        """,
        [(post_id, [ref.id for ref in same]) for post_id, same in groupby(sorted(refs), itemgetter(0))],
    )
    return {row[0]: Stored(*row[1:]) for row in rows}


async def communities_of(conn: Connection, post_ids: Sequence[int]) -> dict[int, int]:
    rows = await conn.fetch("SELECT id, community_id FROM posts WHERE id = ANY ($1::bigint[])", post_ids)
    return {row[0]: row[1] for row in rows}


async def karma_from_votes(conn: Connection, refs: Sequence[Ref]) -> dict[Ref, int]:
    """What votes cast on this site have earned each item's author."""
    if not refs:
        return {}
    rows = await conn.fetch(
        """
        SELECT post_id, comment_id, sum(direction)
        FROM unnest($1::bigint[], $2::bigint[]) AS given (post_id, comment_id)
        JOIN item_votes USING (post_id, comment_id) WHERE counts AND earns_karma GROUP BY post_id, comment_id
        """,
        *columns(refs),
    )
    return {Ref(post_id, comment_id): karma for post_id, comment_id, karma in rows}


def _edited_at(record: Record) -> datetime | None:
    return None if record.edited is None else datetime.fromtimestamp(record.edited, UTC)
