"""New items that share a commit are each answered as if they had come alone."""

import asyncio

import asyncpg

from hubbub.core.errors import Forbidden, Invalid, NotFound
from hubbub.features.submit.comments import NewComment, submit_comment
from hubbub.features.submit.publishing import add_items, publish
from hubbub.features.things import changes
from hubbub.features.things import store as things
from hubbub.features.things.models import Ref
from hubbub.features.things.submissions import CommentSubmission, PostSubmission


async def test_each_comment_of_a_crowd_gets_its_own_answer(world):
    community, _ = await world.community()
    author, other = await world.members(2)
    post, elsewhere, locked = [await world.post(author, community) for _ in range(3)]
    parent = await world.comment(author, post)
    before_lock = await submit_comment(world.stores, author, locked.id, NewComment("In time"), "early")
    async with world.db.transaction() as conn:
        await changes.update_attrs(conn, [locked], locked=True)

    def comment(post_id, body, parent=None, key=None, by=author):
        return submit_comment(world.stores, by, post_id, NewComment(body, parent and parent.public_id), key)

    first, repeat, others, reply, replayed, *refused = await asyncio.gather(
        comment(post.id, "Once", key="k"),
        comment(post.id, "Once", key="k"),
        comment(post.id, "Once", key="k", by=other),
        comment(post.id, "Reply", parent),
        comment(locked.id, "In time", key="early"),
        comment(post.id, "Something else", key="k"),
        comment(elsewhere.id, "Another thread's parent", parent),
        comment(post.id, "A post as a parent", Ref(post.id, elsewhere.id)),
        comment(parent.id, "A comment as a post"),
        comment(locked.id, "Too late", key="late"),
        return_exceptions=True,
    )

    assert first == repeat != others
    assert replayed == before_lock
    assert list(map(type, refused)) == [Invalid, Invalid, Invalid, NotFound, Forbidden]
    rows = await world.db.fetch("SELECT id, depth FROM comments WHERE community_id = $1", community.id)
    assert dict(rows) == {parent.id: 0, before_lock.id: 0, first.id: 0, others.id: 0, reply.id: 1}
    assert await comment(post.id, "A refusal leaves its key free", key="late")


async def test_an_item_that_the_database_refuses_fails_alone(world):
    community, author = await world.community()

    def post(kind):
        async def prepare(id_, _):
            return PostSubmission(id_, community.id, author.id, kind, "Title", None, None, "", "", "{}")

        return publish(world.stores, author.id, None, prepare, alone=False)

    await post("text")
    first, bad, last = await asyncio.gather(post("text"), post("poem"), post("text"), return_exceptions=True)

    assert isinstance(bad, asyncpg.PostgresError) and "posts_kind_check" in str(bad)
    assert await world.db.fetchval("SELECT count(*) FROM posts WHERE id = ANY ($1)", [first, last]) == 2
    for table in ("votes", "item_votes", "fresh_items"):  # Nothing else of the refused one is left.
        assert await world.db.fetchval(f"SELECT count(*) FROM {table} WHERE account_id = $1", author.id) == 3


async def test_posts_and_comments_share_one_statement(world):
    community, author = await world.community()
    post = await world.post(author, community)
    first, second = await world.stores.ids.next(), await world.stores.ids.next()
    title, body = "Costs $1", "Or $12"
    await add_items(
        world.db,
        [
            CommentSubmission(post.id, first, None, 0, community.id, author.id, body, body, "{}"),
            PostSubmission(second, community.id, author.id, "text", title, None, None, "", "", "{}"),
        ],
    )
    await world.work()

    stored = await things.load(world.db, [Ref(post.id, first), Ref(second)])
    assert (stored[first].body, stored[second].title) == (body, title)
    assert [(each.listed, each.score) for each in stored.values()] == [(True, 1)] * 2
