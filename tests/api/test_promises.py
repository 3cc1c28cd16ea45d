"""What holds whichever process answers, and with the worker or Valkey stopped."""

import asyncio
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hubbub.features.votes.store import CAST
from hubbub.infra.events import emit
from tests.support import Client, eventually
from tests.support.reading import flat, ids, posts
from tests.support.world import World, in_world

# A process trusts what it read for 2 s. The rest of the promised 5 s is a CDN's.
TRUSTED_SECONDS = 2.1


@pytest.fixture(scope="module")
def _pair(module_site):
    site = module_site(vote_checks="off")
    return site, site.start_web()


@pytest.fixture
def pair(_pair):
    """A site, and the URL of its second web process. Its worker and Valkey may be stopped."""
    site, _ = _pair
    if not site.worker:
        site.start_worker()
    return _pair


@pytest.mark.parametrize("stopped", ["nothing", "worker", "valkey"])
def test_your_own_writes_show_on_your_next_request_through_another_process(pair, stopped, request):
    site, other_url = pair
    founder, writer = site.member(), site.member()
    reader = writer.through(other_url)
    community, elsewhere = founder.community(), founder.community()
    old = founder.submit(community)
    founder.submit(elsewhere)
    parent = founder.comment(old)
    sibling = founder.comment(old, parent=parent)
    writer.vote(sibling)
    site.settle()
    if stopped == "worker":
        site.stop_worker()
    if stopped == "valkey":
        site.stop_valkey()
        request.addfinalizer(site.start_valkey)
    new_lists = [
        f"/v1/communities/{community['name']}/posts",
        f"/v1/users/{writer.name}/posts",
        "/v1/feed/all",
    ]
    thread, profile = f"/v1/posts/{old['id']}/comments", f"/v1/users/{writer.name}/comments"

    def warm():
        for client in (reader, Client(other_url)):
            for path in new_lists:
                client.read(path, sort="new")
            for path in (thread, profile, f"/v1/posts/{old['id']}", "/v1/feed/home"):
                client.read(path)

    warm()
    post = writer.submit(community)
    assert reader.read(f"/v1/posts/{post['id']}")["title"] == post["title"]
    for path in new_lists:
        shown = posts(reader, path, sort="new")
        assert (shown[0], shown.count(post["id"])) == (post["id"], 1)

    warm()
    reply = writer.comment(old, parent=parent)
    assert ids(flat(reader.read(thread)["comments"])) == ids([parent, reply, sibling])
    assert ids(reader.read(profile)["comments"]) == [reply["id"]]

    for direction in (-1, 1, 0):
        writer.vote(old, direction)
        assert reader.read(f"/v1/posts/{old['id']}")["my_vote"] == direction

    warm()
    writer.join(community)
    assert {each["community"] for each in reader.read("/v1/feed/home")["posts"]} == {community["name"]}

    writer.patch(f"/v1/things/{reply['id']}", json={"body": "Edited"})
    assert flat(reader.read(thread)["comments"])[1]["body"] == "Edited"

    for item in (reply, post):
        assert writer.delete(f"/v1/things/{item['id']}").status_code == 204
    assert ids(flat(reader.read(thread)["comments"])) == ids([parent, sibling])
    assert reader.get(f"/v1/posts/{post['id']}").status_code == 404
    assert not any(post["id"] in posts(reader, path, sort="new") for path in new_lists)


def test_nothing_reaches_other_peoples_lists_before_screening(pair):
    site, _ = pair
    author, visitor = site.member(), site.visitor()
    community = author.community()
    old = author.submit(community, body="Before")
    site.settle()
    site.stop_worker()
    new, comment = author.submit(community), author.comment(old)
    author.patch(f"/v1/things/{old['id']}", json={"body": "After"})

    def seen():
        return (
            posts(visitor, f"/v1/communities/{community['name']}/posts", sort="new"),
            posts(visitor, f"/v1/users/{author.name}/posts"),
            ids(visitor.read(f"/v1/posts/{old['id']}/comments")["comments"]),
            visitor.read(f"/v1/posts/{old['id']}")["body"],
        )

    assert seen() == ([old["id"]], [old["id"]], [], "Before")
    assert visitor.read(f"/v1/posts/{new['id']}")["id"] == new["id"]
    site.start_worker()
    eventually(lambda: seen() == (ids([new, old]), ids([new, old]), [comment["id"]], "After"))
    assert posts(author, f"/v1/communities/{community['name']}/posts", sort="new") == ids([new, old])


def test_removals_and_deletions_leave_every_surface_with_the_worker_stopped(pair):
    site, other_url = pair
    moderator, author, member = site.member(), site.member(), site.member()
    community = moderator.community()
    member.join(community)
    kept = moderator.submit(community)
    doomed = [author.submit(community, "SECRET", url="https://gone.example/SECRET") for _ in range(2)]
    doomed += [author.comment(kept, "SECRET") for _ in range(2)]
    for item in doomed:
        moderator.comment(item.get("post_id", item), parent="post_id" in item and item)
    site.settle()
    site.stop_worker()
    paths = [f"/v1/things/{item['id']}" for item in doomed] + [f"/v1/posts/{p['id']}" for p in doomed[:2]]
    paths += [f"/v1/communities/{community['name']}/posts?sort={sort}" for sort in ("hot", "new", "top")]
    paths += ["/v1/feed/all?sort=new", "/v1/feed/home", "/v1/domains/gone.example/posts"]
    paths += [f"/v1/users/{author.name}/{kind}" for kind in ("posts", "comments")]
    paths += [f"/v1/posts/{kept['id']}/comments{tail}" for tail in ("", f"?root={doomed[2]['id']}")]
    paths += [f"/v1/posts/{kept['id']}/comments/more?children={doomed[3]['id']}"]
    readers = [site.visitor(), member, Client(other_url), member.through(other_url)]
    eventually(lambda: all("SECRET" in reader.get(path).text for path in paths for reader in readers))

    for removed, deleted in (doomed[:2], doomed[2:]):
        assert moderator.post(f"/v1/mod/things/{removed['id']}/remove", json={}).status_code == 200
        assert author.delete(f"/v1/things/{deleted['id']}").status_code == 204
    time.sleep(TRUSTED_SECONDS)
    for path in paths:
        for reader in readers:
            response = reader.get(path)
            assert response.status_code in (200, 404), path
            assert "SECRET" not in response.text and f'"{author.name}"' not in response.text, path


def test_a_logout_or_a_loss_of_access_holds_at_once_in_every_process(pair):
    site, other_url = pair
    moderator, member = site.member(), site.member()
    elsewhere = member.through(other_url)
    community = moderator.community(type="private")
    approval = f"/v1/mod/communities/{community['name']}/members/{member.name}"
    assert moderator.put(approval).status_code == 204
    member.join(community)
    post = moderator.submit(community)
    site.settle()
    site.stop_worker()
    paths = [f"/v1/posts/{post['id']}", f"/v1/posts/{post['id']}/comments"]
    paths += [f"/v1/communities/{community['name']}/posts"]
    assert [elsewhere.get(path).status_code for path in paths] == [200] * 3
    assert posts(elsewhere, "/v1/feed/home") == [post["id"]]

    assert moderator.delete(approval).status_code == 204
    assert [elsewhere.get(path).status_code for path in paths] == [404] * 3
    assert post["id"] not in posts(elsewhere, "/v1/feed/home")
    assert elsewhere.put(f"/v1/things/{post['id']}/vote", json={"direction": 1}).status_code == 404
    assert elsewhere.post(paths[1], json={"body": "Hello"}).status_code == 404

    assert member.delete("/v1/sessions/current").status_code == 204
    assert [elsewhere.get(path).status_code for path in ("/v1/me", "/v1/feed/home")] == [401] * 2


def test_a_write_checks_bans_and_locks_in_the_database(pair):
    site, _ = pair
    moderator, member = site.member(), site.member()
    community = moderator.community()
    post = moderator.submit(community, title := f"Locked for {member.name}")
    path = f"/v1/posts/{post['id']}/comments"
    member.comment(post)
    member.read(path)
    site.sql("""UPDATE posts SET attrs = '{"locked": true}' WHERE title = $1""", title)
    assert "locked" in member.post(path, json={"body": "Hello"}).json()["detail"]
    site.sql(
        """
        WITH member AS (UPDATE accounts SET version = version + 1 WHERE name = $1 RETURNING id)
        INSERT INTO roles (account_id, community_id, role)
        SELECT member.id, c.id, 'banned' FROM member, communities c WHERE c.name = $2
        """,
        member.name,
        community["name"],
    )
    assert "banned" in member.put(f"/v1/things/{post['id']}/vote", json={"direction": 1}).json()["detail"]


def test_what_was_acknowledged_survives_a_kill_of_its_process_and_the_worker(pair):
    site, _ = pair
    author, voter = site.member(), site.member()
    url = site.start_web()
    post = author.through(url).submit(author.community())
    comment = voter.through(url).comment(post)
    voter.through(url).vote(post)
    site.stop_web(url, signal.SIGKILL)
    site.stop_worker(signal.SIGKILL)
    site.flush_valkey()
    site.start_worker()
    site.settle()
    assert author.read(f"/v1/things/{post['id']}")["score"] == 2
    assert ids(site.visitor().read(f"/v1/posts/{post['id']}/comments")["comments"]) == [comment["id"]]


def test_200_accounts_change_their_votes_at_once_and_events_come_again_shuffled(pair):
    site, other_url = pair
    author, chance = site.member(), random.Random(7)
    post = author.submit(author.community())
    tokens = [token for _, token in in_world(site, lambda world: world.logins(200))]
    plans = [[chance.choice([1, 1, -1, 0]) for _ in range(4)] for _ in tokens]
    # A queue that nothing consumes records every event.
    site.sql("INSERT INTO routes VALUES ($1, 'tape')", CAST)

    def carry_out(token, plan):
        with Client(site.url, token=token) as one, Client(other_url, token=token) as other:
            for client, direction in zip((one, other, one, other), plan, strict=True):
                client.vote(post, direction)

    async def replay(world):
        await world.db.execute("DELETE FROM routes WHERE queue = 'tape'")
        rows = await world.db.fetch("DELETE FROM outbox WHERE queue = 'tape' RETURNING events")
        events = [event for (bundle,) in rows for event in bundle] * 2
        chance.shuffle(events)
        for start in range(0, len(events), 200):
            async with world.db.transaction() as conn:
                await emit(conn, CAST, events[start : start + 200])
            await asyncio.gather(world.work("counter"), world.work("counter"))
        return len(events)

    with ThreadPoolExecutor(50) as threads:
        list(threads.map(carry_out, tokens[:100], plans))
        # The second half's events reach the counter only in the shuffle.
        site.stop_worker()
        list(threads.map(carry_out, tokens[100:], plans[100:]))
    site.sql("DELETE FROM outbox WHERE queue = 'counter'")
    assert in_world(site, replay) > 800
    total = sum(plan[-1] for plan in plans)
    assert author.read(f"/v1/things/{post['id']}")["score"] == 1 + total
    assert author.read("/v1/me")["karma"] == total
    assert in_world(site, World.drifts) == {}
