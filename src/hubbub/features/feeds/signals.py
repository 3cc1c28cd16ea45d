"""Where affinity comes from: views and clicks in the web processes, votes and comments in the worker."""

from collections.abc import Callable

from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts.follows import FORGOTTEN
from hubbub.features.cards import queries as cards
from hubbub.features.cards.models import Card
from hubbub.features.feeds import affinity
from hubbub.features.feeds.affinity import Affinities
from hubbub.features.listings.views import ViewCounter
from hubbub.features.things.models import WRITTEN, Ref, Thing
from hubbub.features.votes.store import COUNTED
from hubbub.infra.events import Batch
from hubbub.infra.postgres import columns
from hubbub.infra.stores import Stores


def on_view_of(stores: Stores, post: Card[Thing]) -> Callable[[Viewer], None]:
    """The `on_view` of a post's page. It counts the view for `rising` and for the reader, in memory."""
    count, note, thing = stores.part(ViewCounter).count, stores.part(Affinities).note, post.thing
    signal = (thing.id, thing.community_id, thing.author_id or 0, affinity.VIEW)

    def on_view(viewer: Viewer) -> None:
        count(thing.id)
        if viewer.id and viewer.attrs.personalised and viewer.id != thing.author_id:
            note(viewer.id, signal)

    return on_view


async def click(stores: Stores, viewer: Viewer, post_id: int) -> None:
    """The viewer followed a post's link."""
    post = (await cards.open_one(stores, viewer, Ref(post_id))).thing
    if viewer.id and viewer.attrs.personalised:
        signal = (post.id, post.community_id, post.author_id or 0, affinity.CLICK)
        stores.part(Affinities).note(viewer.id, signal)


async def take_signals(batch: Batch) -> None:
    note = batch.stores.part(Affinities).note
    for post_id, comment_id, account_id, direction, community_id, author_id, *_ in batch.of(COUNTED):
        if account_id != author_id:
            weight = affinity.UPVOTE if direction > 0 else 0
            note(account_id, (0 if comment_id else post_id, community_id, author_id, weight))
    if comments := [event for event in batch.of(WRITTEN) if event[1]]:
        for account_id, post_id, community_id, author_id in await batch.conn.fetch(
            """
            SELECT c.author_id, p.id, p.community_id, coalesce(nullif(p.author_id, c.author_id), 0)
            FROM unnest($1::bigint[], $2::bigint[]) AS given (post, comment)
            JOIN comments c ON (c.post_id, c.id) = (post, comment) JOIN posts p ON p.id = c.post_id
            WHERE c.revision = 1 AND c.author_id IS NOT NULL AND c.author_id <> p.community_id
            """,
            *columns(comments),
        ):
            note(account_id, (post_id, community_id, author_id, affinity.COMMENT))
    if forgotten := batch.of(FORGOTTEN):
        await affinity.forget(batch.conn, [event[0] for event in forgotten])
