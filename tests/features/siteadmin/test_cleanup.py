"""Sweeps, their undoing, and purges."""

from datetime import UTC, datetime

import pytest

from hubbub.core.ids import time_of
from hubbub.features.access.standing import load_viewers
from hubbub.features.accounts import store as accounts
from hubbub.features.communities import store as communities
from hubbub.features.siteadmin import consumers, sweeper, sweeps
from hubbub.features.things import bulk
from hubbub.infra.events.runner import drain, run_batch
from tests.support import PASSWORD, Client, eventually, media, unique
from tests.support.client import expect

EVERYTHING = {"suspend": True, "remove_content": True, "void_votes": True}


@pytest.fixture(scope="module")
def site(module_site):
    return module_site(vote_checks="off")


@pytest.fixture(scope="module")
def admin(site):
    return site.admin()


def now():
    return datetime.now(UTC).isoformat()


def sweep(site, admin, selection, **actions):
    started = expect(
        admin.post("/v1/admin/sweeps", json={"selection": selection, **(actions or EVERYTHING)}), 201
    )
    site.settle()
    return admin.read(f"/v1/admin/sweeps/{started['id']}")


def undo(site, admin, done):
    expect(admin.post(f"/v1/admin/sweeps/{done['id']}/undo"), 204)
    site.settle()
    assert admin.read(f"/v1/admin/sweeps/{done['id']}")["state"] == "undone"


def states(admin, *posts):
    return [admin.get(f"/v1/posts/{post['id']}").json().get("state") for post in posts]


def tables_holding(site, word):
    tables = [row[0] for row in site.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
    query = " UNION ".join(f"SELECT '{name}' FROM {name} t WHERE t::text ILIKE $1" for name in tables)
    return {row[0] for row in site.sql(query, f"%{word}%")}


def test_accounts_are_selected_by_date_network_and_invite_and_admins_never(site, admin):
    code = expect(admin.post("/v1/admin/invites", json={}), 201)["code"]

    def join(address, **more):
        name = unique()
        body = {"username": name, "password": PASSWORD, **more}
        expect(site.visitor().post("/v1/accounts", json=body, headers={"X-Forwarded-For": address}), 201)
        return name

    def preview(**selection):
        return expect(admin.post("/v1/admin/sweeps/preview", json=selection), 200)

    def chosen(**selection):
        return {member["username"] for member in preview(**selection)["newest"]}

    early, since = join("192.0.2.1"), now()
    neighbour, guest = join("192.0.2.2"), join("198.51.100.1", invite=code)
    expect(admin.put(f"/v1/admin/members/{join('192.0.2.3', invite=code)}/admin"), 204)
    assert chosen(since=since) == {neighbour, guest}
    assert chosen(network_of=early) == {early, neighbour}
    assert chosen(network_of=early, since=since) == {neighbour}
    assert chosen(network_of=early, until=since) == {early}
    assert chosen(invite=f"{site.url}/signup?invite={code}") == {guest}
    assert chosen(since="0001-01-01T00:00:00", usernames=[early, guest, admin.name], spare=[guest]) == {early}
    for bad in ({}, {"until": since}, {"since": since, "spare": ["misspelt"]}, {"network_of": "misspelt"}):
        expect(admin.post("/v1/admin/sweeps/preview", json=bad), 422)
    previewed = preview(since=since)["selection"]
    join("192.0.2.4")
    assert sweep(site, admin, previewed)["total"] == 2


def test_undo_restores_only_what_the_sweep_did(site, admin):
    community = admin.community()
    honest = admin.submit(community)
    since = now()
    spammer, barred, judged = site.member(), site.member(), site.member()
    plain, earlier, later, deleted = (spammer.submit(community) for _ in range(4))
    spammer.comment(honest)
    spammer.vote(honest)
    site.settle()
    expect(admin.post(f"/v1/mod/things/{earlier['id']}/remove", json={"reason": "Before"}), 200)
    expect(admin.put(f"/v1/admin/members/{barred.name}/suspension", json={}), 204)

    def totals():
        post = admin.read(f"/v1/posts/{honest['id']}")
        return post["score"], post["num_comments"]

    done = sweep(site, admin, {"since": since})
    assert [done[field] for field in ("state", "total", "finished", "items")] == ["done", 3, 3, 4]
    eventually(lambda: totals() == (1, 0) and states(admin, plain, later) == ["removed"] * 2)
    expect(spammer.put(f"/v1/things/{honest['id']}/vote", json={"direction": 1}), 403)

    undo(site, admin, sweep(site, admin, {"since": since}))
    assert (totals(), states(admin, plain), spammer.read("/v1/me")["state"]) == (
        (1, 0),
        ["removed"],
        "suspended",
    )

    expect(admin.post(f"/v1/mod/things/{later['id']}/remove", json={"reason": "After"}), 200)
    expect(spammer.delete(f"/v1/things/{deleted['id']}"), 204)
    expect(admin.put(f"/v1/admin/members/{judged.name}/suspension", json={"reason": "For good"}), 204)
    undo(site, admin, done)
    eventually(lambda: totals() == (2, 1))
    assert states(admin, plain, earlier, later) == ["visible", "removed", "removed"]
    assert states(admin, deleted) in ([None], ["deleted"])
    assert [m.read("/v1/me")["state"] for m in (spammer, barred, judged)] == [
        "active",
        "suspended",
        "suspended",
    ]
    site.cli("check")


async def test_a_flood_is_swept_in_short_steps_that_can_be_undone_midway(stores):
    boss, community_id, *flood = [await stores.ids.next() for _ in range(802)]
    authors = [flood[0]] * 1200 + flood
    post_ids = [await stores.ids.next() for _ in authors]
    async with stores.db.transaction() as conn:
        for account_id in (boss, *flood):
            await accounts.insert(conn, account_id, f"u{account_id}", None)
        await accounts.set_admin(conn, boss, True)
        await communities.insert(conn, community_id, "flooded", "public")
        rows = [
            bulk.PostRow(id_, community_id, by, time_of(id_), "Buy", "", "")
            for id_, by in zip(post_ids, authors, strict=True)
        ]
        await bulk.insert_posts(conn, rows)
    viewer = (await load_viewers(stores.db, [boss]))[boss]
    new = sweeps.NewSweep(sweeps.Selection(since=datetime(2020, 1, 1, tzinfo=UTC)), **EVERYTHING)

    async def counts():
        return tuple(
            await stores.db.fetchrow(
                """
                SELECT (SELECT count(*) FROM accounts WHERE state = 'suspended'),
                    (SELECT count(*) FROM posts WHERE state <> 'visible'), (SELECT count(*) FROM voter_flags)
                """
            )
        )

    started = await sweeps.start(stores, viewer, new)
    while (await counts())[1] < 500:
        assert await run_batch(stores, consumers.SWEEPS)
    await sweeps.undo(stores, viewer, started.public_id)
    await drain(stores, consumers.CONSUMERS)
    assert await counts() == (0, 0, 0)

    started, before = await sweeps.start(stores, viewer, new), (0, 0, 0)
    # Each step commits, so no row stays locked for longer than one step's work.
    while await run_batch(stores, consumers.SWEEPS):
        after = await counts()
        assert after[0] - before[0] <= sweeper.ACCOUNTS_A_STEP
        assert after[1] - before[1] <= sweeper.ITEMS_A_STEP
        before = after
    done = await sweeps.read(stores, viewer, started.public_id)
    assert (before, done.state, done.finished, done.items) == ((800, 2000, 800), "done", 800, 2000)


def test_a_purge_leaves_the_text_in_no_table_and_logs_only_the_reason(site, admin):
    author, visitor, word = site.member(), site.visitor(), unique("zz").replace("_", "")
    community = admin.community()
    rule = f"title (includes): {word}\naction: filter\n" + "".join(
        f"{action}: 'About {{{{title}}}}'\n" for action in ("action_reason", "comment", "message", "modmail")
    )
    loaded = admin.put(f"/v1/mod/communities/{community['name']}/automod", json={"yaml": rule})
    assert expect(loaded, 200)["loaded"] == 1
    media_id = media.upload(author)
    image = author.submit(community, f"See {word}", kind="image", media_id=media_id)
    link = author.submit(community, url=f"https://{word}.example/{word}")
    comment = author.comment(link, f"Says {word}")
    reply = admin.comment(link, "A reply", parent=comment)
    site.settle()
    eventually(lambda: visitor.read(f"/v1/domains/{word}.example/posts")["posts"])
    assert admin.post(f"/v1/things/{comment['id']}/reports", json={"reason": f"Has {word}"}).is_success
    asked = {
        "link": f"{site.url}{link['permalink']}{comment['id']}/?context=3",
        "explanation": f"It says {word}",
    }
    expect(visitor.post("/v1/takedown-requests", json=asked), 204)
    assert admin.read("/v1/admin/takedown-requests")["items"][0]["thing_id"] == comment["id"]
    site.settle()
    assert tables_holding(site, word) >= {"posts", "comments", "notices", "mod_log", "reports", "reviews"}
    assert media.stored(site, media_id)
    expect(admin.post("/v1/admin/members/AutoModerator/reset-link"), 403)
    assert (
        expect(admin.post("/v1/admin/sweeps/preview", json={"usernames": ["automoderator"]}), 200)["count"]
        == 0
    )

    site.stop_worker()
    assert author.patch(f"/v1/things/{comment['id']}", json={"body": f"A draft of {word}"}).is_success
    expect(admin.post(f"/v1/admin/things/{link['id']}/purge", json={"reason": " "}), 422)
    for thing in (comment, image):
        expect(admin.post(f"/v1/admin/things/{thing['id']}/purge", json={"reason": "Court order"}), 204)
    # The search index, which shows nothing by itself, follows when the worker is back.
    assert tables_holding(site, word) == {"posts", "automod_configs", "search_posts", "search_comments"}
    assert not media.stored(site, media_id)
    site.start_worker()
    (gap,) = admin.read(f"/v1/posts/{link['id']}/comments")["comments"]
    assert (gap["body"], gap["replies"][0]["id"]) == ("[deleted]", reply["id"])
    expect(admin.post(f"/v1/admin/things/{link['id']}/purge", json={"reason": "Court order"}), 204)
    site.settle()
    assert tables_holding(site, word) == {"automod_configs"}
    newest = admin.read("/v1/admin/log")["items"][0]
    assert (newest["action"], newest["reason"], newest["user"]) == ("purge", "Court order", None)
    assert not admin.read("/v1/admin/takedown-requests")["items"]
    site.cli("check")


def test_a_takedown_request_tells_its_sender_nothing_and_can_be_closed(site, admin):
    private = admin.submit(admin.community(type="private"))
    for link in (private["permalink"], "/r/p_1/comments/p_2/", "not a link"):
        expect(
            Client(site.url).post("/v1/takedown-requests", json={"link": link, "explanation": "Mine"}), 204
        )
    requests = admin.read("/v1/admin/takedown-requests")["items"]
    assert [each["thing_id"] for each in requests] == [None, None, private["id"]]
    assert admin.read("/v1/admin/overview")["open_takedowns"] == 3
    for each in requests:
        expect(admin.delete(f"/v1/admin/takedown-requests/{each['id']}"), 204)
    assert admin.read("/v1/admin/takedown-requests", open=False)["items"][0]["state"] == "closed"
    assert admin.read(f"/v1/posts/{private['id']}")["title"] == private["title"]
