import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from types import SimpleNamespace

import pyotp
import pytest

from hubbub.core.ids import time_of
from hubbub.features.privacy import departures, export, retention
from hubbub.features.privacy.deletion import close
from hubbub.features.things import bulk
from hubbub.infra.events.runner import run_batch
from hubbub.runtime.worker import all_consumers
from tests.support import media
from tests.support.client import PASSWORD, expect, unique
from tests.support.inboxes import account_id, stored_unread
from tests.support.pages import html, on_site
from tests.support.traces import traces_of
from tests.support.waiting import eventually
from tests.support.world import in_world, past_id

RULE = """
body: quoteme
comment: "You said {{body}}"
message: "You said {{body}}"
modmail: "They said {{body}}"
action: report
report_reason: "{{body}}"
"""


@pytest.fixture(scope="module")
def site(module_site):
    return module_site()


def ok(response):
    assert response.status_code < 400, f"{response.request.url}: {response.text[-500:]}"
    return response


def leave(member, with_content, **fields):
    return member.post("/v1/me/deletion", json={"password": PASSWORD, "with_content": with_content, **fields})


def busy_member(site):
    """A member who has written `word` everywhere that takes text."""
    word = unique("zq").replace("_", "")
    me, mod, friend = site.member(), site.member(), site.member()
    name, shut = mod.community()["name"], mod.community(type="restricted")["name"]
    ok(mod.put(f"/v1/mod/communities/{name}/automod", json={"yaml": RULE}))
    theirs = friend.submit(name, title="Their title", body="Their words")
    me.join(name)
    me.vote(theirs)
    ok(me.put("/v1/me/bio", json={"bio": word}))
    ok(me.put("/v1/me/avatar", json={"media_id": media.upload(me)}))
    ok(me.patch("/v1/me/preferences", json={"muted_words": [f"{word}x"]}))
    ok(me.post("/v1/me/tokens", json={"name": word}))
    ok(mod.put(f"/v1/mod/communities/{name}/user-flair/{me.name}", json={"flair_text": f"{word} flair"}))
    ok(me.put(f"/v1/me/saved/{theirs['id']}"))
    ok(me.put(f"/v1/me/mutes/{shut}"))
    ok(me.put(f"/v1/users/{friend.name}/followers/me"))
    ok(friend.put(f"/v1/users/{me.name}/followers/me"))
    ok(me.post(f"/v1/things/{theirs['id']}/reports", json={"reason": word}))
    ok(on_site(me).post(f"/r/{shut}/request", data={"message": word}))
    mail = {"subject": word, "body": word}
    talk = ok(me.post(f"/v1/communities/{name}/modmail", json=mail, headers={"Idempotency-Key": word})).json()
    address = f"/v1/communities/{name}/modmail/{talk['conversation']['id']}"
    ok(mod.post(address, json={"body": "An answer"}))
    post = me.submit(name, title=f"{word} title", body=f"{word} quoteme")
    picture = media.upload(me)
    me.submit(name, title=word, kind="image", media_id=picture)
    me.submit(name, title=word, url=f"https://{word}.example/{word}")
    me.submit(title=word, body=word)
    comment = me.comment(theirs, f"{word} u/{mod.name}")
    answer = friend.comment(theirs, "Their answer", parent=comment)
    friend.vote(post)
    media.upload(me)
    site.settle()
    ok(me.put(f"/v1/inbox/mutes/{post['id']}"))
    ok(site.visitor().get(f"/v1/domains/{word}.example/posts"))
    return SimpleNamespace(**locals())


def unzipped(response):
    archive = zipfile.ZipFile(io.BytesIO(ok(response).content))
    assert archive.testzip() is None
    return {name: archive.read(name) for name in archive.namelist()}


def lines(files, name):
    return [json.loads(line) for line in files[f"{name}.jsonl"].splitlines()]


def test_the_export_holds_all_that_is_mine_and_no_text_of_others(site):
    it = busy_member(site)
    ok(it.mod.post(f"/v1/mod/things/{it.answer['id']}/remove", json={}))
    response = it.me.get("/v1/me/export")
    files = unzipped(response)
    assert "no-store" in response.headers["cache-control"]
    assert json.loads(files["profile.json"])["bio"] == it.word
    posts = lines(files, "posts")
    assert [post["community"] for post in posts] == [f"r/{it.name}"] * 3 + [f"u/{it.me.name}"]
    assert (posts[0]["item"], posts[0]["body"]) == (it.post["id"], f"{it.word} quoteme")
    assert posts[1]["media"] == [{"id": it.picture, "alt": ""}]
    assert files[f"uploads/{it.picture}.png"] == it.me.get(media.path(it.picture)).content
    assert sum(name.startswith("uploads/") for name in files) == 3
    assert [c["parent"] for c in lines(files, "comments")] == [it.theirs["id"]]
    assert {"item": it.theirs["id"], "direction": 1} in lines(files, "votes")
    assert [m["body"] for m in lines(files, "messages")] == [it.word, "An answer"]
    assert [each["user"] for each in lines(files, "following")] == [it.friend.name]
    for name in ("saved", "reports", "subscriptions", "followers", "muted_communities", "flair", "inbox"):
        assert lines(files, name), name
    everything = b"".join(files.values())
    for others in ("Their title", "Their words", "Their answer", it.answer["id"], "argon2"):
        assert others.encode() not in everything
    assert it.mod.name.encode() not in files["messages.jsonl"]
    assert unzipped(on_site(it.me).post("/settings/data/export")).keys() == files.keys()
    expect(site.visitor().get("/v1/me/export"), 401)


def test_after_deletion_with_content_no_trace_is_left(new_site):
    site = new_site()
    admin, it = site.admin(), busy_member(site)
    ok(it.mod.put(f"/v1/mod/communities/{it.name}/moderators/{it.me.name}"))
    talk = ok(it.friend.post(f"/v1/communities/{it.name}/modmail", json={"subject": "Hi", "body": "Hi"}))
    talk = f"/v1/communities/{it.name}/modmail/{talk.json()['conversation']['id']}"
    ok(it.me.post(talk, json={"body": it.word}))
    assert {"posts.body", "notices.text", "accounts.attrs", "reports.reason"} <= traces_of(site, it.word)
    site.stop_worker()

    assert expect(leave(it.me, True, password="wrong password"), 422)["field"] == "password"
    expect(leave(it.me, True), 204)
    expect(it.me.post("/v1/posts", json={"kind": "text", "title": "Back"}), 401)
    expect(site.visitor().post("/v1/sessions", json={"username": it.me.name, "password": PASSWORD}), 401)
    expect(site.visitor().post("/v1/accounts", json={"username": it.me.name, "password": PASSWORD}), 409)
    expect(site.visitor().get(f"/v1/users/{it.me.name}"), 404)
    mod_pages = ("", "log", "modmail", "moderators", "members", "flair")
    pages = [
        *(f"/mod/{it.name}/{page}" for page in mod_pages),
        f"/mod/{it.shut}/members",
        f"/r/{it.name}/",
        it.theirs["permalink"],
        f"/u/{it.friend.name}/followers",
        talk.replace("/v1/communities", "/r"),
        "/admin/members",
        "/admin/log",
        "/r/all",
    ]

    def name_is_gone():
        for reader, paths in ((admin, pages), (it.mod, ["/inbox"]), (it.friend, ["/inbox", "/following"])):
            for path in paths:
                assert it.me.name not in html(on_site(reader), path), path
        for path in (f"/r/{it.name}/", it.theirs["permalink"], "/r/all"):
            assert it.word not in html(on_site(it.friend), path), path
        return True

    eventually(name_is_gone, 10)
    site.start_worker()
    site.settle()
    assert name_is_gone()
    assert traces_of(site, it.word) == set()
    assert traces_of(site, it.me.name) == {"account_names.name"}
    assert media.stored(site) == []
    left_behind = {
        table
        for (table,) in site.sql(
            "SELECT table_name FROM information_schema.columns "
            "WHERE table_schema = 'public' AND column_name = 'account_id'"
        )
        if site.sql(f"SELECT 1 FROM {table} WHERE account_id = $1", account_id(it.me))
    }
    nameless = {"votes", "item_votes", "reports", "mod_log", "follow_counts"}
    assert left_behind <= nameless | {"departures", "fresh_items"}  # These two expire.
    thread = admin.read(f"/v1/posts/{it.theirs['id']}/comments")["comments"]
    assert [(c["body"], c["replies"][0]["body"]) for c in thread] == [("[deleted]", "Their answer")]
    assert admin.read(f"/v1/posts/{it.theirs['id']}")["num_comments"] == 1
    assert site.sql("SELECT * FROM dead_letters") == []
    site.cli("check")


def test_kept_content_loses_its_author_and_nothing_else(site):
    it = busy_member(site)
    expect(leave(it.me, False), 204)
    site.settle()
    post = site.member().read(f"/v1/posts/{it.post['id']}")
    eventually(lambda: "author_flair" not in it.friend.read(f"/v1/posts/{it.post['id']}"))
    assert (post["author"], post["title"], post["score"]) == (None, f"{it.word} title", 2)
    ok(site.visitor().get(media.path(it.picture)))
    owned = site.sql("SELECT purpose FROM media WHERE owner_id = $1", account_id(it.me))
    assert [purpose for (purpose,) in owned] == ["post"]
    assert it.friend.read("/v1/inbox")["items"][0]["subject"] == "A former member replied to your post"
    eventually(lambda: stored_unread(site, it.friend) == 1)
    it.friend.comment(it.post)
    it.friend.vote(it.comment)
    site.settle()
    assert site.sql("SELECT * FROM dead_letters") == []
    site.cli("check")


def test_deleted_text_is_purged_when_its_time_is_up(site):
    me, word = site.member(), unique("zq").replace("_", "")
    name = site.member().community()["name"]
    kept = me.submit(name, title="Kept")
    gone = [me.submit(name, title=word, url=f"https://{word}.example/"), me.comment(kept, word)]
    site.settle()
    for item in gone:
        ok(me.delete(f"/v1/things/{item['id']}"))
    site.settle()
    in_world(site, lambda world: retention.purge_due(world.stores))
    assert {"posts.title", "comments.body"} <= traces_of(site, word)

    site.sql("UPDATE deleted_items SET deleted_at = date_subtract(deleted_at, $1, 'UTC')", retention.KEPT_FOR)
    in_world(site, lambda world: retention.purge_due(world.stores))
    site.settle()
    assert traces_of(site, word) == set()
    assert site.sql("SELECT * FROM deleted_items") == []
    assert me.read(f"/v1/posts/{kept['id']}")["title"] == "Kept"


def test_two_factor_is_asked_for(site):
    me = site.member()
    secret = expect(me.post("/v1/me/two-factor", json={"password": PASSWORD}), 201)["secret"]
    codes = ok(me.post("/v1/me/two-factor/confirm", json={"code": pyotp.TOTP(secret).now()})).json()
    for code in ("", "000000"):
        assert expect(leave(me, True, code=code), 422)["field"] == "code"
    expect(leave(me, True, code=codes["recovery_codes"][0]), 204)


def test_the_last_admin_stays_and_exports_are_limited(new_site):
    site = new_site(worker=False, rate_limits=True)
    admins = [site.admin(), site.admin()]
    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(lambda admin: leave(admin, False).status_code, admins)) == [204, 409]
    me = site.member()
    answers = [me.get("/v1/me/export") for _ in range(4)]
    assert [answer.status_code for answer in answers] == [200, 200, 200, 429]
    assert int(answers[-1].headers["retry-after"]) > 0


async def test_a_large_account_is_exported_whole_and_goes_in_short_steps_between_which_others_write(world):
    community, founder = await world.community()
    (leaver,) = await world.members(1)
    post = await world.post(founder, community)
    rows = [
        bulk.CommentRow(
            post.post_id, id_, None, 0, community.id, leaver.id, time_of(id_), "Old", "<p>Old</p>"
        )
        for id_ in (past_id(60) for _ in range(10_000))
    ]
    async with world.db.transaction() as conn:
        await bulk.insert_comments(conn, rows)
        await conn.execute(
            "UPDATE posts SET num_comments = $2, version = version + 1 WHERE id = $1", post.post_id, len(rows)
        )
    exported = b"".join([chunk async for chunk in await export.begin(world.stores, leaver)])
    comments = zipfile.ZipFile(io.BytesIO(exported)).read("comments.jsonl").splitlines()
    assert len(comments) == len(set(comments)) == len(rows)

    async with world.db.transaction() as conn:
        await close(conn, leaver.id, with_content=True)
    (consumer,) = (each for each in all_consumers() if each.queue == "departures")
    left, written = [len(rows)], 0
    while await run_batch(world.stores, consumer):
        await world.comment(founder, post)
        written += 1
        left.append(await world.db.fetchval("SELECT count(*) FROM comments WHERE body = 'Old'"))
    assert left[-1] == 0
    assert max(before - after for before, after in pairwise(left)) == departures.AT_ONCE
    await world.work()
    assert await world.db.fetchval("SELECT num_comments FROM posts WHERE id = $1", post.post_id) == written
    assert await world.drifts() == {}


async def test_a_write_that_was_under_way_is_caught_by_the_second_pass(world):
    community, _ = await world.community()
    (leaver,) = await world.members(1)
    async with world.db.transaction() as conn:
        await close(conn, leaver.id, with_content=True)
    await world.work()
    await world.post(leaver, community)
    await world.db.execute("UPDATE departures SET left_at = date_subtract(left_at, '1 hour', 'UTC')")
    await departures.go_over_again(world.stores)
    await world.work()
    assert [tuple(row) for row in await world.db.fetch("SELECT state, title FROM posts")] == [("deleted", "")]
