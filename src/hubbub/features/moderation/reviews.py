"""SQL for what moderation knows of items: their reports, approval and place in the queue."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from msgspec import Struct

from hubbub.features.things import store as things
from hubbub.features.things.models import Ref, Thing
from hubbub.infra.postgres import Connection, Sql, columns
from hubbub.infra.postgres.fragments import head

# An item can draw thousands of reports, and the first few say what is wrong.
REASONS_READ = 100

_KEY = "community_id, post_id, comment_id"


class Review(Struct, frozen=True):
    reports: int = 0
    approved: int = 0
    held_for: str = ""
    acted: Sequence[str] = ()
    ignores_reports: bool = False


class Queued(Struct, frozen=True):
    ref: Ref
    reports: int
    held_for: str


async def lock(conn: Connection, ref: Ref) -> Thing | None:
    """The item, which no edit, verdict or other moderator can change until the transaction ends."""
    return (await lock_all(conn, [ref])).get(ref.id)


async def lock_all(conn: Connection, refs: Collection[Ref]) -> dict[int, Thing]:
    """By id. They are locked in the order that every update of items keeps."""
    if comments := sorted(ref for ref in refs if ref.comment_id):
        await conn.executemany("SELECT FROM comments WHERE post_id = $1 AND id = $2 FOR UPDATE", comments)
    if posts := sorted(ref[:1] for ref in refs if not ref.comment_id):
        await conn.executemany("SELECT FROM posts WHERE id = $1 FOR UPDATE", posts)
    return await things.load(conn, refs)


async def of(sql: Sql, items: Collection[Thing]) -> defaultdict[int, Review]:
    """By item id."""
    found: defaultdict[int, Review] = defaultdict(Review)
    if items:
        rows = await sql.fetch(
            f"""
            SELECT item_id, reports, approved, held_for, acted, ignores_reports
            FROM unnest($1::bigint[], $2::bigint[], $3::bigint[]) AS item ({_KEY}) JOIN reviews USING ({_KEY})
            """,
            *columns((item.community_id, *item.ref) for item in items),
        )
        found.update({id_: Review(*rest) for id_, *rest in rows})
    return found


async def add_report(
    conn: Connection, thing: Thing, account_id: int, reason: str, *, again: bool = False
) -> bool:
    """Returns whether it counted. An account reports an item once, unless it may do so `again`."""
    counted = await conn.fetchval(
        """
        INSERT INTO reports AS r (post_id, comment_id, account_id, reason) VALUES ($1, $2, $3, $4)
        ON CONFLICT (post_id, comment_id, account_id) DO UPDATE
        SET is_open = true, reason = CASE WHEN r.is_open THEN r.reason || '; ' || $4 ELSE $4 END WHERE $5
        RETURNING old.is_open IS NOT TRUE
        """,
        *thing.ref,
        account_id,
        reason,
        again,
    )
    if counted:
        await _upsert(
            conn, thing, "reports, is_queued", "1, true", "reports = r.reports + 1, is_queued = true"
        )
    return bool(counted)


async def hold(conn: Connection, thing: Thing, reason: str) -> None:
    await _upsert(conn, thing, "held_for, is_queued", "$4, true", "held_for = $4, is_queued = true", reason)


async def set_ignores_reports(conn: Connection, thing: Thing, ignores: bool) -> None:
    await _upsert(conn, thing, "ignores_reports", "$4", "ignores_reports = $4", ignores)


async def note_acted(conn: Connection, thing: Thing, hashes: Sequence[str]) -> None:
    await _upsert(conn, thing, "acted", "$4::text[]", "acted = r.acted || $4::text[]", hashes)


async def settle(conn: Connection, items: Collection[tuple[Thing, int]]) -> None:
    """Takes items out of the queue and closes their reports. With each comes the revision found good, or 0."""
    if not items:
        return
    await conn.execute(
        f"""
        INSERT INTO reviews AS r ({_KEY}, approved)
        SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::int[])
        ON CONFLICT ({_KEY}) DO UPDATE
        SET approved = greatest(r.approved, excluded.approved), reports = 0, is_queued = false, held_for = ''
        """,
        *columns(sorted((thing.community_id, *thing.ref, approved) for thing, approved in items)),
    )
    await conn.execute(
        """
        UPDATE reports SET is_open = false FROM unnest($1::bigint[], $2::bigint[]) AS given (ref_post, ref_comment)
        WHERE post_id = ref_post AND comment_id = ref_comment AND is_open AND on_shards_of(post_id, $1::bigint[])
        """,
        *columns(thing.ref for thing, _ in items),
    )


async def follow_states(conn: Connection, items: Collection[Thing]) -> None:
    """Makes the queue agree with states that were set elsewhere, as when an author deletes an item."""
    if rows := sorted((item.community_id, *item.ref, item.state) for item in items):
        given = f"unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::text[]) AS item ({_KEY}, state)"
        belongs = "(state = 'held' OR state = 'visible' AND reports > 0)"
        await conn.execute(
            f"""
            WITH added AS (
                INSERT INTO reviews ({_KEY}, is_queued) SELECT {_KEY}, true FROM {given} WHERE state = 'held'
                ON CONFLICT DO NOTHING
            )
            UPDATE reviews r SET is_queued = {belongs} FROM {given}
            WHERE (r.community_id, r.post_id, r.comment_id) = (item.community_id, item.post_id, item.comment_id)
                AND is_queued <> {belongs}
            """,
            *columns(rows),
        )


async def queued(
    sql: Sql, community_ids: Collection[int] | None, *, after: tuple[int, int], limit: int
) -> list[Queued]:
    """Most reported first, then oldest. `after` is (negated reports, item id). None is the whole site."""
    waiting = """
        SELECT post_id, comment_id, reports, held_for, item_id, -reports AS place FROM reviews
        WHERE is_queued AND (-reports, item_id) > ($1, $2)
    """
    order = "place, item_id"
    if community_ids is None:
        rows = await sql.fetch(f"{waiting} ORDER BY {order} LIMIT $3", *after, limit)
    else:
        of_one = head(f"{waiting} AND community_id = mine", order, "$3")
        rows = await sql.fetch(
            f"SELECT q.* FROM unnest($4::bigint[]) AS mine, LATERAL {of_one} AS q ORDER BY {order} LIMIT $3",
            *after,
            limit,
            community_ids,
        )
    return [Queued(Ref(row[0], row[1]), row[2], row[3]) for row in rows]


async def reasons(sql: Sql, refs: Collection[Ref]) -> defaultdict[int, Counter[str]]:
    """By item id: how often each reason is given in its open reports."""
    found: defaultdict[int, Counter[str]] = defaultdict(Counter)
    if refs:
        given = (
            "SELECT post_id, reason FROM reports WHERE post_id = post AND comment_id = comment AND is_open"
        )
        rows = await sql.fetch(
            f"""
            SELECT post, comment, reason FROM unnest($1::bigint[], $2::bigint[]) AS item (post, comment),
                LATERAL {head(given, "post_id", "$3")} AS given
            """,
            *columns(refs),
            REASONS_READ,
        )
        for post_id, comment_id, reason in rows:
            found[comment_id or post_id][reason] += 1
    return found


async def _upsert(
    conn: Connection, thing: Thing, names: str, first: str, later: str, *values: object
) -> None:
    await conn.execute(
        f"""
        INSERT INTO reviews AS r ({_KEY}, {names}) VALUES ($1, $2, $3, {first})
        ON CONFLICT ({_KEY}) DO UPDATE SET {later}
        """,
        thing.community_id,
        *thing.ref,
        *values,
    )
