"""What only an item's moderators know of it."""

from collections.abc import Sequence

from msgspec import Struct

from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.cards.models import Card
from hubbub.features.moderation import reviews
from hubbub.features.things.models import Thing
from hubbub.infra.postgres import Sql, columns
from hubbub.infra.stores import Stores


class Dossier(Struct):
    reports: int
    reasons: list[tuple[str, int]]  # Most often given first.
    held_for: str
    is_approved: bool
    ignores_reports: bool
    decided_by: str | None  # Who last removed, held or approved it.


async def dossiers_of(stores: Stores, viewer: Viewer, shown: Sequence[Card[Thing]]) -> dict[int, Dossier]:
    """By id, for those that the viewer moderates."""
    items = [c.thing for c in shown if gate.moderates(viewer, c.community.id) and not c.is_placeholder]
    if not items:
        return {}
    async with stores.db.connection() as conn:
        known = await reviews.of(conn, items)
        reasons = await reviews.reasons(conn, [item.ref for item in items if known[item.id].reports])
        deciders = await _deciders(conn, [i for i in items if known[i.id].approved or i.state != "visible"])
    return {
        item.id: Dossier(
            review.reports,
            reasons[item.id].most_common(),
            review.held_for,
            review.approved > 0,
            review.ignores_reports,
            deciders.get(item.id),
        )
        for item in items
        for review in [known[item.id]]
    }


async def _deciders(sql: Sql, items: list[Thing]) -> dict[int, str]:
    if not (given := columns((item.community_id, item.author_id or 0, *item.ref) for item in items)):
        return {}
    key = "community_id, account_id, post_id, comment_id"
    rows = await sql.fetch(
        f"""
        SELECT post_id, comment_id, moderator_id
        FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[]) AS item ({key})
        JOIN mod_log USING ({key})
        WHERE action IN ('remove', 'hold', 'approve') AND on_shards_of(mod_log.community_id, $1::bigint[])
        ORDER BY id
        """,
        *given,
    )
    latest = {comment_id or post_id: moderator_id for post_id, comment_id, moderator_id in rows}
    people = await accounts.by_ids(sql, {id_ for id_ in latest.values() if id_})
    return {item_id: people[id_].name for item_id, id_ in latest.items() if id_ in people}
