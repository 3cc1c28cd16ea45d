"""Tells which kept cards are still true, in one statement."""

from collections.abc import Collection
from typing import NamedTuple

from hubbub.features.cards.models import Card
from hubbub.features.things.models import Comment, Thing
from hubbub.infra.postgres import Sql

_READ = """
    SELECT array_agg(id) FILTER (WHERE is_item), array_agg(version) FILTER (WHERE is_item),
        array_agg(id) FILTER (WHERE NOT is_item), array_agg(version) FILTER (WHERE NOT is_item)
    FROM (
        SELECT id, version, true AS is_item FROM posts WHERE id = ANY ($1::bigint[])
        UNION ALL
        SELECT id, version, true FROM unnest($2::bigint[], $3::bigint[]) AS ref (post_id, id)
            JOIN comments t USING (post_id, id) WHERE on_shards_of(t.post_id, $2::bigint[])
        UNION ALL
        SELECT id, version, false FROM accounts WHERE id = ANY ($4::bigint[])
        UNION ALL
        SELECT id, version, false FROM communities WHERE id = ANY ($5::bigint[])
    ) AS found
"""


class Versions(NamedTuple):
    """By id. A row that is gone is left out."""

    items: dict[int, int]
    owners: dict[int, int]  # Accounts and communities. A profile has its account's id and version.

    def confirm(self, card: Card[Thing]) -> bool:
        """Never an item whose author's account is closed, since its items may be withdrawn at any time."""
        thing, author, home, owners = card.thing, card.author, card.community, self.owners
        return (
            self.items.get(thing.id) == thing.version
            and owners.get(home.id) == home.version
            and (owners.get(author.id) == author.version if author else thing.author_id is None)
        )


async def behind(sql: Sql, cards: Collection[Card[Thing]]) -> Versions:
    """The present versions of these cards' rows."""
    if not cards:
        return Versions({}, {})
    comments = [card.thing for card in cards if type(card.thing) is Comment]
    homes = {card.community.id: card.community for card in cards}.values()
    account_ids = {card.author.id for card in cards if card.author}
    (row,) = await sql.fetch(
        _READ,
        [card.thing.id for card in cards if type(card.thing) is not Comment],
        [comment.post_id for comment in comments],
        [comment.id for comment in comments],
        [*account_ids, *(home.id for home in homes if home.is_profile)],
        [home.id for home in homes if not home.is_profile],
    )
    return Versions(*(dict(zip(row[at] or (), row[at + 1] or (), strict=True)) for at in (0, 2)))
