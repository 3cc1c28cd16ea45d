"""AutoModerator and the spam check, as they act on a running site."""

import time

from hubbub.features.moderation.spam import SPRAYED_COMMUNITIES
from tests.support.client import PASSWORD, expect, unique
from tests.support.moderating import Club, edit, ids, notices_of, report
from tests.support.waiting import eventually

HOLD_BAD = "body: [bad]\naction: filter\naction_reason: Says {{match}}"


def test_held_and_removed_posts_never_reach_a_list(site):
    club, author, visitor = Club(site), site.member(), site.visitor()
    club.automod(f"{HOLD_BAD}\n---\ntitle: [ass]\naction: remove")
    held, removed = author.submit(club.name, body="So bad"), author.submit(club.name, "You ass")
    good = author.submit(club.name, "A classic")

    def only_the_good_one():
        if set(listed := club.listed(visitor)) - {good["id"]}:
            raise RuntimeError(f"listed before screening: {listed}")
        return listed

    eventually(only_the_good_one)
    assert [club.screened(post)["state"] for post in (held, removed)] == ["held", "removed"]
    assert [(item["id"], item["held_for"]) for item in club.queue()] == [(held["id"], "Says bad")]
    assert {entry["action"] for entry in club.log(moderator="AutoModerator")} == {"hold", "remove"}
    club.decide("approve", held)
    club.wait_until_listed(visitor, [good, held])
    report(site.member(), held)
    assert club.screened(held)["state"] == "visible"


def test_an_approval_never_publishes_an_edit_that_the_moderator_did_not_see(site):
    club, author, visitor = Club(site), site.member(), site.visitor()
    club.automod(HOLD_BAD)
    post = author.submit(club.name, body="Slightly bad")
    site.settle()
    edit(author, post, "Very bad indeed")
    site.settle()
    club.decide("approve", post, 409, revision=1)
    club.decide("approve", post)

    def held_again():
        if "indeed" in visitor.get(f"/v1/things/{post['id']}").text:
            raise RuntimeError("the edit was shown")
        return club.queue()

    (item,) = eventually(held_again)
    assert (item["state"], item["revision"], item["post"]["body"]) == ("held", 2, "Very bad indeed")
    edit(author, post, "Still bad, but read")
    club.decide("approve", post, revision=3)
    site.settle()
    assert visitor.read(f"/v1/things/{post['id']}")["body"] == "Still bad, but read"


def test_rules_reply_write_flair_and_report_once(site):
    club, author, visitor = Club(site), site.member(), site.visitor()
    expect(club.mod.put(f"{club.tools}/flair/post/ab-12", json={"text": "Question"}), 200)
    club.automod("""
type: submission
author:
    combined_subreddit_karma: "< 5"
    post_karma: "< 5"
    set_flair: Newcomer
set_flair: {template_id: ab-12}
set_spoiler: true
set_sticky: true
action: report
action_reason: New here
comment: Welcome, {{author}}.
comment_stickied: true
message: Read the rules.
modmail: "Look at {{title}}"
---
type: comment
body: ["!close"]
author:
    is_submitter: true
parent_submission:
    set_locked: true
""")
    post = author.submit(club.name, "Help")
    site.settle()
    edit(author, post, "More words")
    author.comment(post, "!close")
    now = club.screened(post)
    assert (now["flair"], now["author_flair"]) == ("Question", "Newcomer")
    assert now["spoiler"] and now["pinned"] and now["locked"]
    reply, _ = visitor.read(f"/v1/posts/{post['id']}/comments")["comments"]
    assert (reply["author"], reply["distinguished"], reply["score"]) == ("AutoModerator", "moderator", 1)
    assert reply["body"].startswith(f"Welcome, {author.name}.")
    assert club.queue()[0]["reasons"] == [{"reason": "AutoModerator: New here", "count": 1}]
    (message,) = (text for kind, _, text in notices_of(site, author) if kind == "automod")
    assert "Read the rules." in message
    (mail,) = club.mod.read(f"{club.tools}/modmail")["items"]
    assert "Look at Help" in club.mod.read(f"{club.path}/modmail/{mail['id']}")["messages"][0]["body"]
    expect(visitor.post("/v1/sessions", json={"username": "AutoModerator", "password": PASSWORD}), 401)

    expect(author.delete(f"/v1/things/{post['id']}"), 204)
    site.settle()
    assert club.mod.read(f"{club.tools}/modmail")["items"] == notices_of(site, club.mod) == []


def test_enough_reports_trip_a_rule(site):
    club, author = Club(site), site.member()
    club.automod("reports: 2\naction: filter")
    post = author.submit(club.name)
    report(site.member(), post)
    assert club.screened(post)["state"] == "visible"
    report(site.member(), post)
    assert club.screened(post)["state"] == "held"


def test_slow_rules_hold_their_own_items_and_delay_no_one_elses(new_site):
    site = new_site()
    slow, quick, author = Club(site), Club(site), site.member()
    slow.automod("body (regex, includes): ['(a|aa)+$']\naction: remove")
    quick.automod(HOLD_BAD)
    site.stop_worker()  # So that it meets them all at once, however long they take to submit.
    stuck = [author.submit(slow.name, body="a" * 80 + "!") for _ in range(20)]
    held = author.submit(quick.name, body="bad")
    site.start_worker()
    eventually(lambda: ids(quick.queue()) == [held["id"]])
    assert len(slow.queue()) < len(stuck)
    site.settle()
    assert ids(slow.queue()) == ids(stuck)
    assert "ran out of time" in slow.queue()[0]["held_for"]


def test_the_editor_rejects_by_line_keeps_versions_and_tries_without_acting(site):
    club, author = Club(site), site.member()
    path, post = f"{club.tools}/automod", author.submit(club.name, body="bad")
    author.comment(post, "fine")
    site.settle()
    trial = expect(club.mod.post(f"{path}/try", json={"yaml": HOLD_BAD}), 200)
    assert (trial["tried"], [(m["id"], m["actions"]) for m in trial["matches"]]) == (
        2,
        [(post["id"], ["filter"])],
    )
    assert (club.screened(post)["state"], club.mod.read(path)["version"]) == ("visible", 0)

    club.automod(HOLD_BAD)
    club.automod(HOLD_BAD.replace("\n", "\r\n"))
    second = expect(
        club.mod.put(path, json={"yaml": "nonsense: 1\naction: remove\n---\ntitle: x\naction: spam"}), 200
    )
    assert (second["version"], second["loaded"], [r["line"] for r in second["rejected"]]) == (2, 1, [1])
    assert club.mod.read(path, version=1)["yaml"] == HOLD_BAD
    assert club.screened(author.submit(club.name, body="bad"))["state"] == "visible"
    assert "512 kB" in expect(club.mod.put(path, json={"yaml": "#" * 600_000}), 422)["detail"]
    expect(author.get(path), 403)
    expect(club.mod.get(path, params={"version": 10**30}), 404)


def test_the_spam_check_holds_only_what_a_new_account_sprays_around(site):
    club, sprayer, chatty = Club(site), site.member(), site.member()
    names = [club.name, *(club.mod.community()["name"] for _ in range(SPRAYED_COMMUNITIES))]
    text, link = f"{unique()} " + "Buy my wonderful things. " * 5, f"https://{unique('s')[2:]}.example/buy"
    texts = [sprayer.submit(name, body=text) for name in names]
    links = [sprayer.submit(name, body=f"{unique()} {link}") for name in names]
    own = [club.mod.submit(name, body=text) for name in names]
    chatter = [chatty.comment(post, "Nice") for post in own] + [
        chatty.comment(own[0], text) for _ in range(8)
    ]
    site.settle()
    held = ids(club.mod.read("/v1/mod/queue")["items"])
    assert held == ids(texts[SPRAYED_COMMUNITIES - 1 :] + links[SPRAYED_COMMUNITIES - 1 :])
    assert club.now(chatter[-1])["state"] == "visible"


def test_a_site_can_hold_new_accounts_and_exempt_the_invited(new_site):
    site = new_site()
    club, newcomer, invited = Club(site), site.member(), site.member()
    club.automod("type: comment\nauthor:\n    account_age: '< 2 days'\naction: remove")
    site.sql("""UPDATE accounts SET attrs = '{"invite": 1}' WHERE name = $1""", invited.name)
    wave = f'{{"hold_new_accounts": true, "launch_until": {time.time() + 600}}}'
    site.sql("UPDATE site SET attrs = attrs || $1::jsonb", wave)
    post = club.mod.submit(club.name)
    written = [post, *(w for who in (newcomer, invited) for w in (who.submit(club.name), who.comment(post)))]
    states = [club.screened(thing)["state"] for thing in written]
    assert states == ["visible", "held", "removed", "visible", "visible"]
