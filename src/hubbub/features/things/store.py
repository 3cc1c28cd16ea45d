"""Reads and inserts rows of posts and comments. Nothing here authorises."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from hubbub.core.attrs import AttrsReader
from hubbub.core.ids import time_of
from hubbub.features.things.models import Comment, Post, PostAttrs, Thing, ThingAttrs
from hubbub.features.things.submissions import CommentSubmission, PostSubmission, Submission
from hubbub.infra.postgres import Connection, Sql, Write, columns

_SHARED = """
    t.id, community_id, author_id, state, listed, revision, screened, version, ups, downs, created_at, edited_at
"""
_TEXT = {True: "body, body_html, draft, draft_html", False: "'', '', NULL, NULL"}
_OF_POSTS = "FROM posts t WHERE id = ANY ($1::bigint[])"
_OF_COMMENTS = """
    FROM unnest($1::bigint[], $2::bigint[]) AS ref (post_id, id) JOIN comments t USING (post_id, id)
    WHERE on_shards_of(t.post_id, $1::bigint[])
"""
_POSTS = {
    with_text: f"SELECT {_SHARED}, {text}, kind, title, url, domain, num_comments, attrs {_OF_POSTS}"
    for with_text, text in _TEXT.items()
}
_COMMENTS = {
    with_text: f"SELECT {_SHARED}, {text}, post_id, parent_id, depth, attrs {_OF_COMMENTS}"
    for with_text, text in _TEXT.items()
}
_INSERT_POSTS = """
    INSERT INTO posts (id, community_id, author_id, kind, title, url, domain, body, body_html, attrs, created_at, ups)
    SELECT *, 1 FROM unnest(
        $1::bigint[], $2::bigint[], $3::bigint[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[],
        $9::text[], $10::jsonb[], $11::timestamptz[]
    )
"""
_INSERT_COMMENTS = """
    INSERT INTO comments (
        post_id, id, parent_id, depth, community_id, author_id, body, body_html, attrs, created_at, ups
    ) SELECT *, 1 FROM unnest(
        $1::bigint[], $2::bigint[], $3::bigint[], $4::int[], $5::bigint[], $6::bigint[], $7::text[], $8::text[],
        $9::jsonb[], $10::timestamptz[]
    )
"""
_LOCATE_COMMENTS = "INSERT INTO comment_posts (post_id, id) SELECT * FROM unnest($1::bigint[], $2::bigint[])"
_post_attrs = AttrsReader(PostAttrs)
_comment_attrs = AttrsReader(ThingAttrs)


async def load(sql: Sql, refs: Iterable[Sequence[int]], *, with_text: bool = True) -> dict[int, Thing]:
    """Keyed by the item's own id."""
    post_ids, comment_refs = _by_table(refs)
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


def _by_table(refs: Iterable[Sequence[int]]) -> tuple[list[int], list[Sequence[int]]]:
    post_ids, comment_refs = [], []
    for ref in refs:
        if ref[1]:
            comment_refs.append(ref)
        else:
            post_ids.append(ref[0])
    return post_ids, comment_refs


async def posts_of_comments(sql: Sql, comment_ids: Collection[int]) -> dict[int, int]:
    if not comment_ids:
        return {}
    rows = await sql.fetch("SELECT id, post_id FROM comment_posts WHERE id = ANY ($1::bigint[])", comment_ids)
    return {row[0]: row[1] for row in rows}


async def lock_threads(conn: Connection, post_ids: Collection[int], *, to_move: bool) -> None:
    """Keeps replies, which take their depth from their parent, apart from an import that moves comments."""
    lock = "UPDATE" if to_move else "KEY SHARE"
    await conn.executemany(
        f"SELECT FROM posts WHERE id = $1 FOR {lock}", [(id_,) for id_ in sorted(post_ids)]
    )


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


def inserts(submissions: Sequence[Submission]) -> list[Write]:
    """Each item starts with its author's upvote counted."""
    writes = []
    if posts := [(*each, time_of(each.id)) for each in submissions if isinstance(each, PostSubmission)]:
        writes.append(Write(_INSERT_POSTS, columns(posts)))
    if comments := [(*each, time_of(each.id)) for each in submissions if isinstance(each, CommentSubmission)]:
        values = columns(comments)
        writes += (Write(_INSERT_COMMENTS, values), Write(_LOCATE_COMMENTS, values[:2]))
    return writes
