"""Inserts and rewrites posts and comments by the thousand, already screened.

Only the rows are written. Events, karma and `num_comments` are the caller's to keep, in the same transaction.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from hubbub.features.things.models import PostKind, State
from hubbub.infra.postgres import Connection, columns


class PostRow(NamedTuple):
    id: int
    community_id: int
    author_id: int | None
    created_at: datetime
    title: str
    body: str = ""
    body_html: str = ""
    kind: PostKind = "text"
    url: str | None = None
    domain: str | None = None
    base_score: int = 0
    ups: int = 0
    downs: int = 0
    num_comments: int = 0
    views: int = 0
    state: State = "visible"
    edited_at: datetime | None = None
    attrs: str = "{}"  # JSON
    screened: int = 1


class CommentRow(NamedTuple):
    post_id: int
    id: int
    parent_id: int | None
    depth: int  # Its parent's and one, or 0 at the top.
    community_id: int
    author_id: int | None
    created_at: datetime
    body: str
    body_html: str
    base_score: int = 0
    ups: int = 0
    downs: int = 0
    state: State = "visible"
    edited_at: datetime | None = None
    attrs: str = "{}"  # JSON
    screened: int = 1


_CONTENT = {
    "author_id": "bigint",
    "body": "text",
    "body_html": "text",
    "base_score": "int",
    "state": "text",
    "edited_at": "timestamptz",
}
_POST_CONTENT = _CONTENT | {"title": "text", "kind": "text", "url": "text", "domain": "text"}


def totals_of(base_score: int) -> tuple[int, int]:
    """The ups and downs that stand for a score which no votes account for."""
    return max(base_score, 0), max(-base_score, 0)


async def insert_posts(conn: Connection, rows: Sequence[PostRow]) -> None:
    if rows:
        await conn.copy_records_to_table("posts", records=rows, columns=PostRow._fields)


async def insert_comments(conn: Connection, rows: Sequence[CommentRow]) -> None:
    if rows:
        await conn.copy_records_to_table("comments", records=rows, columns=CommentRow._fields)
        await conn.copy_records_to_table(
            "comment_posts", records=[row[:2] for row in rows], columns=("post_id", "id")
        )


async def rewrite_posts(conn: Connection, rows: Sequence[PostRow]) -> None:
    """Gives existing posts these rows' content, author and base score. Votes and attributes that they have stay."""
    await _rewrite(conn, "posts", ("id",), _POST_CONTENT, rows)


async def rewrite_comments(conn: Connection, rows: Sequence[CommentRow]) -> None:
    """Like `rewrite_posts`. The comments keep their places."""
    await _rewrite(conn, "comments", ("post_id", "id"), _CONTENT, rows)


async def move_comments(conn: Connection, places: Sequence[tuple[int, int, int | None, int]]) -> None:
    """Each place is (post, comment, parent, depth). All that is below a moved comment must be among them."""
    if places:
        await conn.execute(
            """
            UPDATE comments t SET version = version + 1, parent_id = place.parent_id, depth = place.depth
            FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::int[])
                AS place (post_id, id, parent_id, depth)
            WHERE t.post_id = place.post_id AND t.id = place.id
            """,
            *columns(places),
        )


async def _rewrite(
    conn: Connection,
    table: str,
    key: Sequence[str],
    content: dict[str, str],
    rows: Sequence[PostRow] | Sequence[CommentRow],
) -> None:
    if not rows:
        return
    inputs = dict.fromkeys(key, "bigint") | content | {"attrs": "jsonb"}
    arrays = ", ".join(f"${n}::{kind}[]" for n, kind in enumerate(inputs.values(), start=1))
    await conn.execute(
        f"""
        UPDATE {table} t SET version = version + 1, {", ".join(f"{name} = given.{name}" for name in content)},
            ups = ups - greatest(t.base_score, 0) + greatest(given.base_score, 0),
            downs = downs - greatest(-t.base_score, 0) + greatest(-given.base_score, 0),
            attrs = given.attrs || CASE WHEN given.author_id IS NULL THEN t.attrs - 'author_flair' ELSE t.attrs END
        FROM unnest({arrays}) AS given ({", ".join(inputs)})
        WHERE {" AND ".join(f"t.{name} = given.{name}" for name in key)}
        """,
        *([getattr(row, name) for row in rows] for name in inputs),
    )
