"""Nothing is missed and nothing comes twice."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import praw
import pytest

from hubbub.core.ids import parse_id, to_base36
from hubbub.features.listings.arrivals import COMMIT_SECONDS
from hubbub.reddit_api.threads import MOST_LISTED
from tests.support.bots import done
from tests.support.client import Client
from tests.support.oauth import app_options, praw_options, register
from tests.support.waiting import PATIENCE_SECONDS, eventually
from tests.support.world import in_world

COMMENTS, CHAIN, BURST = 5000, 100, 90


@pytest.fixture(scope="module")
def big_thread(site):
    """The post's id, and each comment's parent."""
    chance, member = random.Random(1), site.member()
    post_id = parse_id("p", member.submit(member.community())["id"])
    parents = [None, *range(CHAIN - 1)]
    parents += [None if chance.random() < 0.25 else chance.randrange(n) for n in range(CHAIN, COMMENTS)]
    made = list(map(to_base36, in_world(site, lambda world: world.old_comments(post_id, parents))))
    site.settle()
    post = to_base36(post_id)
    return post, {
        id_: f"t3_{post}" if at is None else f"t1_{made[at]}" for id_, at in zip(made, parents, strict=True)
    }


async def test_replace_more_reaches_every_comment_once(bots, site, big_thread):
    post_id, parents = big_thread
    reddit = bots.login(app_options(site, register(site.member())))
    post = await done(reddit.submission(post_id))
    assert await done(post.comments.replace_more(limit=None)) == []
    found = post.comments.list()
    assert len(found) == COMMENTS and {comment.id: comment.parent_id for comment in found} == parents
    assert all(reply.parent_id == comment.name for comment in found for reply in comment.replies)
    assert max(comment.depth for comment in found) >= CHAIN - 1

    deep = list(parents)[CHAIN // 2]
    comment = await done((await done(reddit.comment(deep))).refresh())
    assert f"t1_{deep}" == comment.replies[0].parent_id


def test_a_stub_counts_what_it_hides_and_lists_every_direct_reply(site, big_thread):
    post_id, parents = big_thread
    children = site.visitor().read(f"/comments/{post_id}.json", limit=50)[1]["data"]["children"]
    top = {id_ for id_, parent in parents.items() if parent == f"t3_{post_id}"}
    *shown, stub = (child["data"] for child in children)
    assert sorted([*(each["id"] for each in shown), *stub["children"]]) == sorted(top)

    def size(things):
        return sum(
            data["count"]
            if "count" in data
            else 1 + size(data["replies"]["data"]["children"] if data["replies"] else [])
            for data in (thing["data"] for thing in things)
        )

    assert size(children) == COMMENTS


def test_a_cursor_stands_for_the_replies_that_stubs_have_no_room_to_list(site):
    member, size = site.member(), MOST_LISTED + 30
    post_id = parse_id("p", member.submit(member.community())["id"])
    made = in_world(site, lambda world: world.old_comments(post_id, [None] * size))
    post, visitor = to_base36(post_id), site.visitor()
    first, *stubs, rest = (
        child["data"] for child in visitor.read(f"/comments/{post}.json", limit=1)[1]["data"]["children"]
    )
    assert sum(stub["count"] for stub in (*stubs, rest)) == size - 1
    later = visitor.read("/api/morechildren", link_id=f"t3_{post}", children=",".join(rest["children"]))
    reached = [thing["data"]["id"] for thing in later["json"]["data"]["things"]]
    assert len(reached) == rest["count"]
    reached += [first["id"], *(id_ for stub in stubs for id_ in stub["children"])]
    assert sorted(reached) == sorted(map(to_base36, made))


async def test_a_stream_misses_nothing_in_a_burst(bots, site, club):
    post = await done(club.as_mod.submit("Busy", selftext=""))
    first = await done(post.reply("First"))
    writers = [Client(site.url, *login) for login in in_world(site, lambda world: world.logins(9))]
    stream, seen = club.as_user.stream.comments(pause_after=-1), []

    async def read_until(count):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while len(seen) < count and time.monotonic() < deadline:
            if comment := await (anext(stream) if bots.is_async else done(next(stream))):
                seen.append(comment.id)
            else:
                time.sleep(0.25)

    await read_until(1)
    with ThreadPoolExecutor(len(writers)) as pool:
        made = pool.map(lambda n: writers[n % len(writers)].comment(f"p_{post.id}")["id"][2:], range(BURST))
        await read_until(1 + BURST)
    assert seen == sorted([first.id, *made], key=lambda id_: int(id_, 36))


def test_a_stream_waits_for_what_is_screened_out_of_turn(new_site):
    site = new_site(worker=False)
    writer = site.member()
    name = writer.community()["name"]
    posts = [writer.submit(name)["id"] for _ in range(4)]
    stream = (
        praw.Reddit(**praw_options(site, site.member())).subreddit(name).stream.submissions(pause_after=-1)
    )

    def poll():
        return [f"p_{post.id}" for post in iter(lambda: next(stream), None)]

    def screen(*numbers):
        site.sql(
            "UPDATE posts SET screened = 1, version = version + 1 WHERE id = ANY ($1)",
            [parse_id("p", posts[n]) for n in numbers],
        )

    screen(0, 2, 3)
    time.sleep(COMMIT_SECONDS)
    assert poll() == posts[:1]
    assert poll() == poll() == []
    screen(1)
    assert eventually(poll) == posts[1:]


def test_before_gives_the_items_right_after_one_even_if_it_is_gone(site):
    member = site.member()
    name = member.community()["name"]
    posts = [member.submit(name)["id"][2:] for _ in range(5)]
    member.delete(f"/v1/things/p_{posts[1]}")

    def newer():
        data = member.read(f"/r/{name}/new", before=f"t3_{posts[1]}", limit=2)["data"]
        return [child["data"]["id"] for child in data["children"]], data["after"]

    eventually(lambda: newer() == ([posts[3], posts[2]], None))
