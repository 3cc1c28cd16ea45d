"""Reads and inserts rows of posts and comments. Nothing here authorises."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from hubbub.core.attrs import AttrsReader, to_json
from hubbub.core.ids import time_of
from hubbub.core.links import Link
from hubbub.features.things.models import Comment, Post, PostAttrs, PostKind, Ref, Thing, ThingAttrs
from hubbub.infra.postgres import Connection, Sql, columns

_SHARED = (
    "t.id, community_id, author_id, state, listed, revision, screened, ups, downs, created_at, edited_at"
)
_TEXT = {True: "body, body_html, draft, draft_html", False: "'', '', NULL, NULL"}
_POSTS = {
    with_text: f"""
        SELECT {_SHARED}, {text}, kind, title, url, domain, num_comments, attrs
        FROM posts t WHERE id = ANY ($1::bigint[])
    """
    for with_text, text in _TEXT.items()
}
_COMMENTS = {
    with_text: f"""
        SELECT {_SHARED}, {text}, post_id, parent_id, depth, attrs
        FROM unnest($1::bigint[], $2::bigint[]) AS ref (post_id, id) JOIN comments t USING (post_id, id)
    """
    for with_text, text in _TEXT.items()
}
_post_attrs = AttrsReader(PostAttrs)
_comment_attrs = AttrsReader(ThingAttrs)


async def load(sql: Sql, refs: Iterable[Sequence[int]], *, with_text: bool = True) -> dict[int, Thing]:
    """Keyed by the item's own id."""
    post_ids, comment_refs = [], []
    for ref in refs:
        if ref[1]:
            comment_refs.append(ref)
        else:
            post_ids.append(ref[0])
    found: dict[int, Thing] = {}
    fields: Any
    if post_ids:
        for *fields, attrs in await sql.fetch(_POSTS[with_text], post_ids):
            fields.append(_post_attrs(attrs))
            found[fields[0]] = Post(*fields)
    if comment_refs:
        for *fields, attrs in await sql.fetch(_COMMENTS[with_text], *columns(comment_refs)):
            fields.append(_comment_attrs(attrs))
            found[fields[0]] = Comment(*fields)
    return found


async def posts_of_comments(sql: Sql, comment_ids: Collection[int]) -> dict[int, int]:
    if not comment_ids:
        return {}
    rows = await sql.fetch("SELECT id, post_id FROM comment_posts WHERE id = ANY ($1::bigint[])", comment_ids)
    return {row[0]: row[1] for row in rows}


async def lock_threads(conn: Connection, post_ids: Collection[int], *, to_move: bool) -> None:
    """Keeps replies, which take their depth from their parent, apart from an import that moves comments."""
    lock = "UPDATE" if to_move else "KEY SHARE"
    await conn.execute(f"SELECT FROM posts WHERE id = ANY ($1::bigint[]) ORDER BY id FOR {lock}", post_ids)


async def posts_with_url(sql: Sql, community_id: int, url: str, limit: int = 5) -> list[int]:
    rows = await sql.fetch(
        """
        SELECT id FROM posts WHERE community_id = $1 AND md5(url) = md5($2) AND url IS NOT NULL AND listed
        ORDER BY id DESC LIMIT $3
        """,
        community_id,
        url,
        limit,
    )
    return [id_ for (id_,) in rows]


async def insert_post(
    conn: Connection,
    post_id: int,
    *,
    community_id: int,
    author_id: int,
    kind: PostKind,
    title: str,
    link: Link | None,
    body: str,
    body_html: str,
    attrs: dict[str, object],
) -> None:
    """It starts with its author's upvote counted."""
    await conn.execute(
        """
        INSERT INTO posts (
            id, created_at, community_id, author_id, kind, title, url, domain, body, body_html, attrs, ups
        ) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, 1)
        """,
        post_id,
        time_of(post_id),
        community_id,
        author_id,
        kind,
        title,
        *(link or (None, None)),
        body,
        body_html,
        to_json(attrs),
    )


async def insert_comment(
    conn: Connection,
    ref: Ref,
    *,
    parent: Thing,
    author_id: int,
    body: str,
    body_html: str,
    attrs: dict[str, object],
) -> None:
    """It starts with its author's upvote counted."""
    await conn.execute(
        """
        WITH located AS (INSERT INTO comment_posts (post_id, id) VALUES ($1, $2))
        INSERT INTO comments (
            post_id, id, created_at, parent_id, depth, community_id, author_id, body, body_html, attrs, ups
        ) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, 1)
        """,
        *ref,
        time_of(ref.comment_id),
        *((parent.id, parent.depth + 1) if isinstance(parent, Comment) else (None, 0)),
        parent.community_id,
        author_id,
        body,
        body_html,
        to_json(attrs),
    )
