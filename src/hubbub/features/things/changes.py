"""Every update of a post or comment, each with its event. The caller has authorised it."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from hubbub.core.attrs import to_json
from hubbub.features.things import quotes
from hubbub.features.things.models import CHANGED, SCORED, WRITTEN, Ref, State
from hubbub.infra import cdn
from hubbub.infra.events import emit
from hubbub.infra.postgres import Connection, Row, columns

_PUBLISH = """
    body = coalesce(draft, body), body_html = coalesce(draft_html, body_html),
    draft = NULL, draft_html = NULL, screened = t.revision
"""
# The change in being listed, whether a rule has quoted it, and whether it has just left the public's sight.
_SHOWING = "new.listed::int - old.listed::int, new.attrs ? 'quoted', old.state = 'visible' AND new.state <> 'visible'"


async def edit(conn: Connection, ref: Ref, body: str, body_html: str) -> None:
    """Others go on seeing the old text until this revision passes screening."""
    await _update(
        conn,
        [(*ref, body, body_html)],
        {"typed": "text", "rendered": "text"},
        "draft = typed, draft_html = rendered, revision = revision + 1, edited_at = now()",
        where="state <> 'deleted'",  # It may have been purged since the caller looked.
    )
    await emit(conn, WRITTEN, [ref])


async def publish(conn: Connection, verdicts: Iterable[tuple[Ref, int, State]]) -> list[Ref]:
    """Applies screening's verdicts, each (item, the revision it saw, state). Returns those that applied.

    A verdict on an older revision is dropped, and no verdict makes a hidden item visible.
    """
    rows = await _update(
        conn,
        [(*ref, revision, state) for ref, revision, state in verdicts],
        {"seen": "int", "verdict": "text"},
        f"{_PUBLISH}, state = CASE WHEN state = 'visible' OR (state, verdict) = ('held', 'removed') "
        "THEN verdict ELSE state END",
        where="revision = seen AND screened < seen",
        returning=_SHOWING,
    )
    return await _announce(conn, rows)


async def set_state(
    conn: Connection, refs: Iterable[Ref], state: State, *, only_from: Collection[State], **attrs: object
) -> list[Ref]:
    """Returns the items that were in one of the states `only_from`, and so changed."""
    rows = await _update(
        conn,
        [(*ref, state, to_json(attrs), " ".join(only_from)) for ref in refs],
        {"wanted": "text", "changes": "jsonb", "only_from": "text"},
        "state = wanted, attrs = attrs || changes",
        where="state = ANY (string_to_array(only_from, ' '))",
        returning=_SHOWING,
    )
    return await _announce(conn, rows)


async def update_attrs(conn: Connection, refs: Iterable[Ref], **changes: object) -> None:
    rows = await _update(
        conn, [(*ref, to_json(changes)) for ref in refs], {"changes": "jsonb"}, "attrs = attrs || changes"
    )
    await emit(conn, CHANGED, [Ref(*row[:2]) for row in rows])


async def add_votes(conn: Connection, changes: Iterable[Iterable[int]]) -> list[tuple[int, int, int]]:
    """Each change is (post, comment, ups, downs, karma), one an item. Returns it as `add_karma` takes it."""
    rows = await _update(
        conn,
        changes,
        {"more_ups": "int", "more_downs": "int", "karma": "int"},
        "ups = ups + more_ups, downs = downs + more_downs",
        returning="author_id, karma",
    )
    await emit(conn, SCORED, [(row[0], row[1], row[2] or 0) for row in rows])
    return [
        (author_id, 0, karma) if comment_id else (author_id, karma, 0)
        for _, comment_id, author_id, karma in rows
        if karma and author_id
    ]


async def add_views(conn: Connection, views: Counter[int]) -> None:
    rows = await _update(
        conn,
        [(post_id, 0, count) for post_id, count in views.items()],
        {"more": "int"},
        "views = least(views::bigint + more, 2000000000)",
    )
    await emit(conn, SCORED, [(row[0], 0, 0) for row in rows])


async def add_to_comment_counts(conn: Connection, counts: Counter[int]) -> None:
    await _update(
        conn,
        [(post_id, 0, count) for post_id, count in counts.items() if count],
        {"more": "int"},
        "num_comments = num_comments + more",
    )


async def _announce(conn: Connection, rows: list[Row]) -> list[Ref]:
    """Keeps `num_comments` exact in the same transaction, from what each row says of its own change."""
    counts: Counter[int] = Counter()
    for post_id, comment_id, listed_change, *_ in rows:
        if comment_id:
            counts[post_id] += listed_change
    await quotes.withdraw(conn, [Ref(*row[:2]) for row in rows if row[3] and row[4]])
    await add_to_comment_counts(conn, counts)
    refs = [Ref(post_id, comment_id) for post_id, comment_id, *_ in rows]
    await emit(conn, CHANGED, refs)
    await cdn.withdraw_posts(conn, [post_id for post_id, *_, withdrawn in rows if withdrawn])
    return refs


async def _update(
    conn: Connection,
    rows: Iterable[Iterable[Any]],
    inputs: dict[str, str],
    assignments: str,
    *,
    where: str = "true",
    returning: str = "true",
) -> list[Row]:
    """Updates each item from its row: a Ref followed by `inputs`, which maps their names to SQL types.

    Comments come before posts, and each in key order, so that concurrent batches lock in the same order.
    """
    inputs = {"ref_post": "bigint", "ref_comment": "bigint"} | inputs
    arrays = ", ".join(f"${n}::{kind}[]" for n, kind in enumerate(inputs.values(), start=1))
    ordered = sorted(map(tuple, rows))
    updated: list[Row] = []
    for table, post, also, of_table in (
        ("comments", "post_id", "id = ref_comment", [row for row in ordered if row[1]]),
        ("posts", "id", "true", [row for row in ordered if not row[1]]),
    ):
        if of_table:
            updated += await conn.fetch(
                f"""
                UPDATE {table} t SET version = version + 1, {assignments}
                FROM unnest({arrays}) AS given ({", ".join(inputs)})
                WHERE {post} = ref_post AND on_shards_of({post}, $1::bigint[]) AND {also} AND {where}
                RETURNING ref_post, ref_comment, {returning}
                """,
                *columns(of_table),
            )
    return updated
