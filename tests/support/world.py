"""A site driven through its features in the test's own process, with the test playing the worker."""

import time
from itertools import count

from hubbub.core.ids import backdated_id, time_of
from hubbub.features.access.standing import load_viewers
from hubbub.features.access.viewer import VISITOR
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts import tokens
from hubbub.features.communities import store as communities
from hubbub.features.health.structures import STRUCTURES
from hubbub.features.health.sweep import sweep
from hubbub.features.listings import queries as listings
from hubbub.features.membership.actions import NewCommunity, create_community
from hubbub.features.submit.comments import NewComment, submit_comment
from hubbub.features.submit.posts import NewPost, submit_post
from hubbub.features.things import bulk, changes
from hubbub.features.things.models import CHANGED, THREAD_REPLACED, Ref
from hubbub.features.votes.actions import vote
from hubbub.infra.events import emit
from hubbub.infra.events.runner import drain
from hubbub.infra.stores import open_stores
from hubbub.runtime.worker import all_consumers
from tests.support.client import unique
from tests.support.database import run

_serials = count()


def past_id(seconds_ago):
    return backdated_id(time.time() - seconds_ago, next(_serials))


def in_world(site, work):
    """Runs `await work(world)` on a site's data, from a plain test."""

    async def session():
        async with open_stores(site.settings) as stores:
            return await work(World(stores))

    return run(session())


class World:
    def __init__(self, stores):
        self.stores = stores
        self.db = stores.db

    async def members(self, number):
        """Viewers of new accounts, which have no password and so cost no hashing."""
        ids = [await self.stores.ids.next() for _ in range(number)]
        async with self.db.transaction() as conn:
            for id_ in ids:
                await accounts.insert(conn, id_, unique("u"), None)
        found = await load_viewers(self.db, ids)
        return [found[id_] for id_ in ids]

    async def logins(self, number):
        """(name, token) of new accounts."""
        return [
            (each.name, await tokens.open_session(self.db, each.id)) for each in await self.members(number)
        ]

    async def community(self, **fields):
        """A new community, and its moderator."""
        (founder,) = await self.members(1)
        community = await create_community(self.stores, founder, NewCommunity(unique("c"), **fields))
        return community, (await load_viewers(self.db, [founder.id]))[founder.id]

    async def post(self, author, community, url=None):
        new = NewPost(kind="link" if url else "text", title=unique("title"), url=url)
        return await submit_post(self.stores, author, community.name, new)

    async def comment(self, author, parent):
        return await submit_comment(
            self.stores, author, parent.post_id, NewComment("Words", parent.public_id)
        )

    async def vote(self, voter, ref, direction=1):
        await vote(self.stores, voter, ref.public_id, direction)

    async def old_posts(self, community, posts):
        """Posts without authors, each given as (score, seconds ago). Returns their ids."""
        if isinstance(community, dict):
            (community,) = (await communities.by_names(self.db, [community["name"]])).values()
        rows = [
            bulk.PostRow(id_ := past_id(age), community.id, None, time_of(id_), "Old", **_scored(score))
            for score, age in posts
        ]
        async with self.db.transaction() as conn:
            await bulk.insert_posts(conn, rows)
            await emit(conn, CHANGED, [Ref(row.id) for row in rows])
        return [row.id for row in rows]

    async def old_comments(self, post_id, parents, seconds_ago=1):
        """A comment for each of `parents`, which is an earlier one's index or None. Returns their ids."""
        community_id = await self.db.fetchval("SELECT community_id FROM posts WHERE id = $1", post_id)
        rows = []
        for index, parent in enumerate(parents):
            place = (None, 0) if parent is None else (rows[parent].id, rows[parent].depth + 1)
            id_ = past_id(seconds_ago)
            row = (post_id, id_, *place, community_id, None, time_of(id_), "Old", "<p>Old</p>")
            rows.append(bulk.CommentRow(*row, **_scored(index % 7)))
        async with self.db.transaction() as conn:
            await bulk.insert_comments(conn, rows)
            await changes.add_to_comment_counts(conn, {post_id: len(rows)})
            await emit(conn, THREAD_REPLACED, [(post_id,)])
        return [row.id for row in rows]

    async def work(self, *queues):
        """Handles every waiting event, of these queues or of all."""
        await drain(self.stores, [each for each in all_consumers() if not queues or each.queue in queues])

    async def page(self, owner, order, limit=25, after=None, viewer=VISITOR):
        page = await listings.page(self.stores, viewer, owner, order, limit=limit, after=after)
        return [card.thing.id for card in page.cards], page.after

    async def listing(self, owner, order, limit=100, after=None):
        """The ids on all pages."""
        ids, after = await self.page(owner, order, limit, after)
        while after:
            more, after = await self.page(owner, order, limit, after)
            ids += more
        return ids

    async def drifts(self, repair=False):
        """What `check` would name, by structure."""
        found = {}
        for structure in STRUCTURES:
            async for stretch in sweep(self.stores, structure, repair=repair):
                if stretch.drifts:
                    found.setdefault(structure.name, []).extend(stretch.drifts)
        return found


def _scored(score):
    ups, downs = bulk.totals_of(score)
    return {"base_score": score, "ups": ups, "downs": downs}
