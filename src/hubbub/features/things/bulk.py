"""Inserts posts and comments by the thousand, already screened.

Only the rows are written. Events, karma and `num_comments` are the caller's to keep, in the same transaction.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from hubbub.features.things.models import PostKind, State
from hubbub.infra.postgres import Connection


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
