"""Reports, the queue, removal, marks and the log."""

import random

from tests.support.client import expect
from tests.support.moderating import Club, edit, ids, mark, notices_of, report
from tests.support.waiting import eventually


def test_reports_count_once_an_account_and_name_nobody(site):
    club, author, first, second = Club(site), site.member(), site.member(), site.member()
    expect(club.mod.put(f"{club.tools}/rules", json={"rules": [{"title": " Be  kind "}]}), 200)
    post = author.submit(club.name)
    top = author.comment(post)
    reply = author.comment(post, parent=top)
    report(first, post)
    report(first, reply, rule=1)
    report(first, reply, reason="Again")
    report(second, reply, reason="Be kind")
    assert report(second, post, 422, rule=2)["field"] == "rule"
    assert report(second, post, 422, reason=" ")["field"] == "reason"
    report(site.visitor(), post, 401)

    worst, other = club.queue()
    assert (worst["id"], worst["reasons"]) == (reply["id"], [{"reason": "Be kind", "count": 2}])
    assert (worst["post"]["id"], worst["parent"]["id"]) == (post["id"], top["id"])
    assert (other["id"], other["reports"]) == (post["id"], 1)
    assert first.name not in str(club.queue())
    assert author.get(f"{club.tools}/queue").status_code == 403
    assert author.read("/v1/mod/queue")["items"] == []

    club.decide("approve", reply)
    report(first, reply)
    expect(author.delete(f"/v1/things/{post['id']}"), 204)
    assert club.queue() == []


def test_the_queue_pages_by_reports_then_age_across_communities(site):
    rng, club = random.Random(4), Club(site)
    names = [club.name, club.mod.community()["name"]]
    reporters = [site.member() for _ in range(3)]
    report(reporters[0], reporters[0].submit(Club(site).name))
    counted = [(rng.randint(1, 3), reporters[0].submit(rng.choice(names))) for _ in range(14)]
    for count, post in counted:
        for reporter in reporters[:count]:
            report(reporter, post)
    seen, after = [], {}
    while after is not None:
        page = club.mod.read("/v1/mod/queue", limit=4, **after)
        seen += ids(page["items"])
        after = page["after"] and {"after": page["after"]}
    assert seen == ids(post for _, post in sorted(counted, key=lambda pair: -pair[0]))


def test_a_removal_tells_its_author_why_and_an_approval_takes_that_back(site):
    club, author, visitor = Club(site), site.member(), site.visitor()
    post = author.submit(club.name)
    report(site.member(), post)
    club.decide("remove", post, reason="Off topic")
    club.decide("remove", post, reason="Off topic")
    assert club.queue() == []
    assert author.read(f"/v1/things/{post['id']}")["removal_reason"] == "Off topic"
    assert notices_of(site, author) == [("removal", f"Your post in r/{club.name} was removed", "Off topic")]
    assert visitor.get(f"/v1/things/{post['id']}").status_code == 404

    club.decide("approve", post)
    assert notices_of(site, author) == []
    club.wait_until_listed(visitor, [post])
    assert [entry["action"] for entry in club.log()] == ["approve", "remove"]
    assert [entry["reason"] for entry in club.log(action="remove", user=author.name.upper())] == ["Off topic"]
    assert club.log(moderator=author.name) == club.log(user="nobody-at-all") == []


def test_each_item_of_a_bulk_action_stands_alone(site):
    club, author = Club(site), site.member()
    plain, edited = author.submit(club.name), author.submit(club.name)
    foreign = author.submit(Club(site).name)
    for post in (plain, edited):
        report(author, post)
    revisions = {item["id"]: item["revision"] for item in club.queue()}
    edit(author, edited, "Something else")
    asked = {"action": "approve", "ids": [*ids([foreign, edited, plain]), "junk"], "revisions": revisions}
    failed = expect(club.mod.post("/v1/mod/bulk", json=asked), 200)["failed"]
    assert [(f["id"], f["status"]) for f in failed] == [
        (foreign["id"], 403),
        (edited["id"], 409),
        ("junk", 404),
    ]
    assert ids(club.queue()) == [edited["id"]]


def test_locks_pins_and_distinction(site):
    club, author, visitor = Club(site), site.member(), site.visitor()
    first, second, third = (author.submit(club.name) for _ in range(3))
    mark(author, first, 403, locked=True)
    assert mark(club.mod, first, locked=True, pinned=True)["locked"]
    assert author.post(f"/v1/posts/{first['id']}/comments", json={"body": "Hello"}).status_code == 403
    mark(club.mod, second, pinned=True)
    mark(club.mod, third, 409, pinned=True)
    eventually(lambda: ids(visitor.read(f"{club.path}/posts")["posts"]) == ids([first, second, third]))
    club.decide("remove", second)
    assert mark(club.mod, third, pinned=True)["pinned"]

    note, popular = club.mod.comment(third), author.comment(third)
    club.mod.vote(popular)
    mark(club.mod, popular, 403, distinguished="moderator")
    mark(club.mod, note, 403, distinguished="admin")
    mark(club.mod, note, 422, nsfw=True)
    mark(club.mod, author.comment(third, parent=note), 422, pinned=True)
    assert mark(club.mod, note, distinguished="moderator", pinned=True)["distinguished"] == "moderator"
    eventually(
        lambda: ids(visitor.read(f"/v1/posts/{third['id']}/comments")["comments"]) == ids([note, popular])
    )
    assert "distinguished" not in mark(club.mod, note, distinguished="")
    assert {"lock", "pin", "distinguish", "undistinguish"} < {entry["action"] for entry in club.log()}


def test_flair_on_posts_and_people(site):
    club, author, visitor = Club(site), site.member(), site.visitor()
    for path, fields in {
        "post/news": {"text": "News"},
        "post/fake": {"text": "Misleading", "moderators_only": True},
        "user/fan": {"text": "Fan", "editable": True},
    }.items():
        expect(club.mod.put(f"{club.tools}/flair/{path}", json=fields), 200)
    assert ids(author.read(f"{club.path}/flair")["post"]) == ["news"]
    expect(author.put(f"{club.path}/flair/me", json={"flair_id": "fan", "flair_text": "Fan <b>"}), 200)
    posts = [author.submit(club.name) for _ in range(4)]
    for post in posts[:3]:
        assert mark(author, post, flair={"flair_id": "news"}, spoiler=True)["flair"] == "News"
    mark(author, posts[3], 422, flair={"flair_id": "fake"})
    mark(author, posts[3], 422, flair={"flair_id": "news", "flair_text": "Mine"})
    mark(site.member(), posts[3], 403, nsfw=True)
    mark(club.mod, posts[3], flair={"flair_id": "fake"})
    mark(author, posts[3], 403, flair={})
    assert club.screened(posts[0])["author_flair"] == "Fan <b>"

    club.decide("remove", posts[1])
    first = visitor.read(f"{club.path}/flair/posts", text="news", limit=1)
    rest = visitor.read(f"{club.path}/flair/posts", text="NEWS", after=first["after"])
    assert (ids(first["posts"] + rest["posts"]), rest["after"]) == (ids([posts[2], posts[0]]), None)
    assert [entry["reason"] for entry in club.log(action="set_flair")] == ["Misleading"]
