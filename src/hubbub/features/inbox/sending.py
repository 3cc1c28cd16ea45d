"""Turns new items, follows and requests into notices."""

import time
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

from hubbub.core import markdown
from hubbub.core.ids import BACKDATED_SERIALS, first_id_at
from hubbub.features.access.standing import load_viewers
from hubbub.features.accounts import follows
from hubbub.features.cards.models import Card
from hubbub.features.communities import roles
from hubbub.features.communities import store as communities
from hubbub.features.inbox import models, store
from hubbub.features.inbox.visibility import is_news
from hubbub.features.notices import store as notices
from hubbub.features.notices.models import Notice
from hubbub.features.things import store as things
from hubbub.features.things.models import Comment, Thing
from hubbub.infra.events import Batch
from hubbub.infra.postgres import Connection

MAX_MENTIONS = 10
# An item that is held for longer than this notifies nobody when it is approved.
NEWS_FOR = timedelta(days=30)

_KINDS_BY_TOPIC = {
    follows.FOLLOWED: models.FOLLOW,
    follows.REQUESTED: models.FOLLOW_REQUEST,
    follows.APPROVED: models.FOLLOW_APPROVED,
}


async def announce(conn: Connection, refs: Iterable[Sequence[int]]) -> None:
    """Sends the replies and mentions of the items that others can see for the first time."""
    oldest = first_id_at(time.time() - NEWS_FOR.total_seconds())
    # Imported and sample items have backdated ids, so they are passed over without a read.
    recent = [ref for ref in refs if (id_ := ref[1] or ref[0]) >= oldest and not id_ & BACKDATED_SERIALS]
    listed = {id_: thing for id_, thing in (await things.load(conn, recent)).items() if thing.listed}
    if not listed:
        return
    items = [listed[id_] for id_ in await store.first_announced(conn, listed)]
    wanted = await _recipients(conn, items)
    viewers = await load_viewers(conn, {account_id for account_id, _ in wanted})
    homes = await communities.by_ids(conn, {listed[id_].community_id for _, id_ in wanted})
    sent = []
    for (account_id, id_), kind in wanted.items():
        thing, viewer = listed[id_], viewers.get(account_id)
        home = homes.get(thing.community_id)
        if viewer and home and account_id != thing.author_id and is_news(viewer, Card(thing, home, None, {})):
            sent.append(Notice(account_id, kind, "", "", *thing.ref, thing.author_id, home.id))
    await notices.send(conn, sorted(sent, key=lambda notice: notice.comment_id or notice.post_id))


async def _recipients(conn: Connection, items: Collection[Thing]) -> dict[tuple[int, int], str]:
    """The kind of notice for each (account, item). A reply that also mentions its reader is one notice."""
    named = {item.id: markdown.mentions(item.body_html)[:MAX_MENTIONS] for item in items}
    ids = await store.ids_of_names(conn, {name.lower() for names in named.values() for name in names})
    wanted = {
        (ids[name.lower()], id_): models.MENTION
        for id_, names in named.items()
        for name in names
        if name.lower() in ids
    }
    comments = [item for item in items if isinstance(item, Comment)]
    parents = await things.load(conn, {(c.post_id, c.parent_id or 0) for c in comments}, with_text=False)
    answered = [
        (parent.author_id, comment)
        for comment in comments
        if (parent := parents.get(comment.parent_id or comment.post_id))
        and parent.author_id
        and parent.state != "deleted"
    ]
    muted = await store.muted(conn, ((account_id, comment.post_id) for account_id, comment in answered))
    return wanted | {
        (account_id, comment.id): models.REPLY
        for account_id, comment in answered
        if (account_id, comment.post_id) not in muted
    }


async def announce_follows(batch: Batch) -> None:
    """One notice of a kind for each pair, however often one follows and unfollows."""
    wanted = []
    for topic, kind in _KINDS_BY_TOPIC.items():
        for followed, follower in batch.of(topic):
            reader, actor = (follower, followed) if kind == models.FOLLOW_APPROVED else (followed, follower)
            wanted.append(((followed, follower), Notice(reader, kind, actor_id=actor, key=f"{kind}:{actor}")))
    # A block ends the follow, so this covers blocks too.
    pending = await store.follows_pending(batch.conn, (pair for pair, _ in wanted))
    await notices.send(
        batch.conn,
        [notice for pair, notice in wanted if pending.get(pair) == (notice.kind == models.FOLLOW_REQUEST)],
    )


async def announce_join_requests(conn: Connection, since: datetime) -> None:
    for community_id, account_id, asked_at in await store.join_requests_since(conn, since):
        holders = await roles.holders(conn, community_id, "moderator")
        moderators = await load_viewers(conn, [holder.account_id for holder in holders])
        key = f"{models.JOIN_REQUEST}:{community_id}:{account_id}:{asked_at.timestamp()}"
        await notices.send(
            conn,
            [
                Notice(id_, models.JOIN_REQUEST, actor_id=account_id, community_id=community_id, key=key)
                for id_, moderator in moderators.items()
                if not moderator.blocks(account_id)
            ],
        )
