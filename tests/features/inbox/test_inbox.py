import pytest

from hubbub.features.inbox import consumers
from hubbub.features.inbox.sending import MAX_MENTIONS
from hubbub.features.things.models import CHANGED, Ref
from hubbub.infra.events import emit
from tests.support.client import expect, unique
from tests.support.inboxes import account_id, kinds, stored_unread
from tests.support.pages import html, on_site
from tests.support.waiting import eventually
from tests.support.world import in_world


@pytest.fixture(scope="module")
def site(module_site):
    return module_site()


def test_replies_and_mentions_arrive_once_and_are_marked_as_read(site):
    ann, bob, cat = site.member(), site.member(), site.member()
    post = ann.submit(ann.community(), title="Tea & <b>cake</b>")
    top = bob.comment(post, f"Hello u/{ann.name}, u/{cat.name.upper()} and u/{bob.name}. `u/nobody`")
    ann.comment(post, parent=top)
    ann.comment(post, "Talking to myself")
    site.settle()

    inbox = ann.read("/v1/inbox")
    (item,) = inbox["items"]
    assert (inbox["unread"], inbox["after"], item["is_read"]) == (1, None, False)
    assert (item["subject"], item["thing"]["id"]) == (f"{bob.name} replied to your post", top["id"])
    assert item["post_title"] == "Tea & <b>cake</b>"
    assert (kinds(bob), kinds(cat)) == (["reply"], ["mention"])

    assert expect(bob.post("/v1/inbox/read", json={"ids": [item["id"]]}), 200) == {"unread": 1}
    assert stored_unread(site, ann) == 1
    assert expect(ann.post("/v1/inbox/read", json={"ids": [item["id"]]}), 200) == {"unread": 0}
    assert expect(bob.post("/v1/inbox/read"), 200) == {"unread": 0}
    assert ann.read("/v1/inbox", unread=True)["items"] == []

    expect(bob.patch(f"/v1/things/{top['id']}", json={"body": f"Edited, u/{ann.name} u/{cat.name}"}), 200)
    refs = [Ref(*row) for row in site.sql("SELECT post_id, id FROM comments")]

    async def replay(world):
        async with world.db.transaction() as conn:
            await emit(conn, CHANGED, refs * 2)

    in_world(site, replay)
    site.settle()
    assert (kinds(ann), kinds(bob), kinds(cat)) == (["reply"], ["reply"], ["mention"])
    assert stored_unread(site, ann) == 0
    assert "Tea &amp; &lt;b&gt;cake" in html(on_site(ann), "/inbox")


def test_bad_input_is_refused(site):
    ann = site.member()
    assert expect(ann.get("/v1/inbox?after=nonsense"), 422)["field"] == "after"
    assert expect(ann.post("/v1/inbox/read", json={"ids": ["?"]}), 422)["field"] == "ids"
    expect(ann.put("/v1/inbox/mutes/p_zzz"), 404)
    expect(site.visitor().get("/v1/inbox"), 401)


def test_muting_a_post_stops_its_replies_but_not_mentions(site):
    ann, bob = site.member(), site.member()
    post = ann.submit(ann.community())
    expect(ann.put(f"/v1/inbox/mutes/{post['id']}"), 204)
    bob.comment(post)
    bob.comment(post, f"u/{ann.name}")
    site.settle()
    assert kinds(ann) == ["mention"]
    expect(ann.delete(f"/v1/inbox/mutes/{post['id']}"), 204)
    bob.comment(post)
    site.settle()
    assert kinds(ann) == ["reply", "mention"]


def test_a_held_reply_notifies_when_it_is_approved(site):
    mod, ann, bob = site.member(), site.member(), site.member()
    name = mod.community()["name"]
    expect(mod.put(f"/v1/mod/communities/{name}/automod", json={"yaml": "body: zebra\naction: filter"}), 200)
    reply = bob.comment(ann.submit(name), "A zebra")
    site.settle()
    assert (stored_unread(site, ann), kinds(ann)) == (0, [])
    assert mod.post(f"/v1/mod/things/{reply['id']}/approve", json={}).is_success
    site.settle()
    assert (stored_unread(site, ann), kinds(ann)) == (1, ["reply"])


def test_a_block_closes_every_channel(site):
    ann, troll = site.member(), site.member()
    community = ann.community(type="restricted")
    post = ann.submit(community)
    troll.comment(post)
    expect(troll.put(f"/v1/users/{ann.name}/followers/me"), 204)
    site.settle()
    assert stored_unread(site, ann) == 2

    expect(ann.put(f"/v1/me/blocks/{troll.name}"), 204)
    eventually(lambda: stored_unread(site, ann) == 0)
    troll.comment(post)
    troll.submit(body=f"u/{ann.name}")
    expect(troll.put(f"/v1/users/{ann.name}/followers/me"), 403)
    site.settle()
    assert len(site.sql("SELECT 1 FROM notices WHERE account_id = $1", account_id(ann))) == 2
    assert (stored_unread(site, ann), kinds(ann)) == (0, [])


def test_a_mention_in_a_private_place_reaches_only_those_inside(site):
    mod, inside, outside = site.member(), site.member(), site.member()
    name = mod.community(type="private")["name"]
    expect(mod.put(f"/v1/mod/communities/{name}/members/{inside.name}"), 204)
    mod.submit(name, body=f"u/{inside.name} u/{outside.name}")
    site.settle()
    assert (stored_unread(site, outside), kinds(outside)) == (0, [])
    assert kinds(inside) == ["mention", "membership"]


def test_follows_and_requests_stand_while_they_last(site):
    ann, bob = site.member(), site.member()
    expect(ann.patch("/v1/me/preferences", json={"private": True}), 200)
    expect(bob.put(f"/v1/users/{ann.name}/followers/me"), 204)
    site.settle()
    assert kinds(ann) == ["follow_request"]
    assert on_site(ann).post(f"/u/{bob.name}/approve-request").status_code == 303
    site.settle()
    eventually(lambda: stored_unread(site, ann) == 0)
    assert (kinds(ann), kinds(bob)) == ([], ["follow_approved"])

    for method in ("PUT", "DELETE", "PUT"):
        expect(ann.request(method, f"/v1/users/{bob.name}/followers/me"), 204)
        site.settle()
    assert kinds(bob) == ["follow", "follow_approved"]


def test_moderators_hear_of_join_requests_and_modmail_while_they_moderate(site):
    founder, mod, ann = site.member(), site.member(), site.member()
    name = founder.community(type="restricted")["name"]
    expect(founder.put(f"/v1/mod/communities/{name}/moderators/{mod.name}"), 204)
    assert on_site(ann).post(f"/r/{name}/request", data={"message": "Let me in"}).status_code == 303
    eventually(lambda: stored_unread(site, founder) == 1)
    assert founder.read("/v1/inbox")["items"][0]["body"] == "Let me in"
    expect(founder.put(f"/v1/mod/communities/{name}/members/{ann.name}"), 204)
    eventually(lambda: stored_unread(site, founder) == 0)

    mail = {"subject": "A secret", "body": "Words"}
    expect(ann.post(f"/v1/communities/{name}/modmail", json=mail), 201)
    notice = mod.read("/v1/inbox")["items"][0]
    assert "A secret" in notice["subject"]
    html(on_site(founder), notice["link"])
    expect(founder.delete(f"/v1/mod/communities/{name}/moderators/{mod.name}"), 204)
    assert kinds(mod) == ["membership"]


def test_a_banned_member_reads_why(site):
    mod, ann = site.member(), site.member()
    name = mod.community()["name"]
    post = ann.submit(name)
    assert mod.post(f"/v1/mod/things/{post['id']}/remove", json={"reason": "<script>x</script>"}).is_success
    expect(mod.put(f"/v1/mod/communities/{name}/bans/{ann.name}", json={"reason": "Rude"}), 204)
    assert kinds(ann) == ["ban", "removal"]
    page = html(on_site(ann), "/inbox")
    assert "Rude" in page
    assert "<script>x" not in page
    assert mod.name not in page


def test_paging_passes_hidden_notices(site):
    ann, bob, troll = site.member(), site.member(), site.member()
    post = ann.submit(ann.community())
    wanted = []
    for _ in range(7):
        wanted.insert(0, bob.comment(post)["id"])
        troll.comment(post)
        troll.comment(post)
    site.settle()
    expect(ann.put(f"/v1/me/blocks/{troll.name}"), 204)
    pages = [ann.read("/v1/inbox", limit=3)]
    while pages[-1]["after"]:
        pages.append(ann.read("/v1/inbox", limit=3, after=pages[-1]["after"]))
    assert [len(page["items"]) for page in pages] == [3, 3, 1]
    assert sorted(item["thing"]["id"] for page in pages for item in page["items"]) == sorted(wanted)
    assert pages[-1]["unread"] == 7


def test_what_is_hidden_leaves_the_page_without_the_worker_and_the_count_with_it(new_site):
    site = new_site()
    mod, bob = site.admin(), site.member()
    ways = {
        "removed": lambda name, item, reader: mod.post(f"/v1/mod/things/{item}/remove", json={}),
        "deleted": lambda name, item, reader: bob.delete(f"/v1/things/{item}"),
        "blocked": lambda name, item, reader: reader.put(f"/v1/me/blocks/{bob.name}"),
        "private": lambda name, item, reader: mod.patch(
            f"/v1/mod/communities/{name}", json={"type": "private"}
        ),
        "closed": lambda name, item, reader: mod.put(
            f"/v1/admin/communities/{name}/closure", json={"reason": "Spam"}
        ),
    }
    cases = []
    for way, hide in ways.items():
        name, secret, looks, waits = mod.community()["name"], unique(way), site.member(), site.member()
        post = bob.submit(name, title=secret, body=f"{secret} u/{looks.name} u/{waits.name}")
        cases.append((hide, name, post["id"], secret, looks, waits))
    site.settle()
    site.stop_worker()
    for hide, name, item, secret, looks, waits in cases:
        assert secret in looks.get("/v1/inbox").text
        response = hide(name, item, looks)
        assert response.is_success, response.text
        hide(name, item, waits)
        assert looks.read("/v1/inbox") == {"items": [], "unread": 0, "after": None}
        page = html(on_site(looks), "/inbox")
        assert secret not in page
        assert item not in page
        assert stored_unread(site, waits) == 1
    site.start_worker()
    eventually(lambda: not any(stored_unread(site, case[-1]) for case in cases))


async def test_backdated_items_notify_nobody(world):
    community, founder = await world.community()
    post_id, _ = await world.post(founder, community)
    (comment_id,) = await world.old_comments(post_id, [None])
    async with world.db.transaction() as conn:
        await emit(conn, CHANGED, [(post_id, comment_id)])
    await world.work()
    assert await world.db.fetchval("SELECT count(*) FROM notices") == 0


async def test_mentions_are_capped_counts_are_checked_and_old_notices_expire(world):
    community, founder = await world.community()
    post_id, _ = await world.post(founder, community)
    links = "".join(f'<a href="/u/{each.name}">x</a>' for each in await world.members(MAX_MENTIONS + 5))
    await world.db.execute("UPDATE posts SET body_html = $2 WHERE id = $1", post_id, links)
    await world.work()
    assert await world.db.fetchval("SELECT sum(unread) FROM accounts") == MAX_MENTIONS

    await world.db.execute("UPDATE accounts SET unread = 9 WHERE id = $1", founder.id)
    assert list(await world.drifts(repair=True)) == ["unread counts"]
    await world.db.execute("UPDATE notices SET created_at = now() - interval '181 days' WHERE id > 3")
    await consumers.expire(world.stores)
    assert await world.db.fetchval("SELECT count(*) FROM notices") == 3
    assert await world.drifts() == {}
