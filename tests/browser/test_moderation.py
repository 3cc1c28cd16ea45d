"""Moderation on the website, with script turned off."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect as see

from tests.support import eventually
from tests.support.client import unique
from tests.support.moderating import Club, edit, report


@pytest.fixture
def open_as(browser, site):
    contexts = []

    def page_of(member):
        contexts.append(browser.new_context(base_url=site.url, java_script_enabled=False))
        contexts[-1].add_cookies([{"name": "hubbub_session", "value": member.token, "url": site.url}])
        contexts[-1].set_default_timeout(10_000)
        return contexts[-1].new_page()

    yield page_of
    for context in contexts:
        context.close()


def press(page, name):
    page.get_by_role("main").get_by_role("button", name=name, exact=True).click()
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{len(os.listdir(folder)):02}.png"), full_page=True)


def fill(page, fields):
    for label, value in fields.items():
        page.get_by_label(label, exact=True).fill(value)


def test_from_report_to_queue_to_removal_to_log(site, open_as):
    club, author, reader = Club(site), site.member(), site.member()
    post = author.submit(club.name, "Match thread")
    comment = author.comment(post, "Buy <b>cheap</b> tickets", parent=reader.comment(post, "What a goal"))
    mod, reporter = open_as(club.mod), open_as(reader)
    mod.goto(f"/mod/{club.name}/rules")
    fill(mod, {"Rule 1": "No <i>selling</i>"})
    press(mod, "Save rules")

    # Other members may get the community's old rules for a moment more.
    eventually(lambda: reporter.goto(f"/do/{comment['id']}/report") and reporter.get_by_role("radio").count())
    press(reporter, "Send report")
    see(reporter.get_by_role("alert")).to_contain_text("Choose a rule, or say what is wrong")
    reporter.get_by_label("No <i>selling</i>").check()
    press(reporter, "Send report")
    see(reporter.get_by_role("heading", name="Report sent")).to_be_visible()
    assert reporter.goto(f"/mod/{club.name}/").status == 403
    assert reporter.goto(f"/do/{comment['id']}/moderate").status == 403

    mod.goto("/mod/")
    case = mod.get_by_role("article")
    for words in ("Match thread", "What a goal", "Buy <b>cheap</b> tickets", "1 report: No <i>selling</i>"):
        see(case).to_contain_text(words)
    fill(mod, {"Reason for removal": "Not a market"})
    press(mod, "Remove")
    see(mod.get_by_text("The queue is clear")).to_be_visible()
    assert site.visitor().get(f"/v1/things/{comment['id']}").status_code == 404

    mod.get_by_role("link", name=f"r/{club.name}").click()
    mod.get_by_role("link", name="Log", exact=True).click()
    mod.get_by_label("Action").select_option("remove")
    press(mod, "Filter")
    (_, row) = mod.get_by_role("row").all()
    for words in (club.mod.name, f"Removed a comment by {author.name}", "Not a market"):
        see(row).to_contain_text(words)


def test_bulk_approval_leaves_what_was_edited_meanwhile(site, open_as):
    club, author = Club(site), site.member()
    posts = [author.submit(club.name) for _ in range(3)]
    for post in posts:
        report(author, post)
    mod = open_as(club.mod)
    mod.goto(f"/mod/{club.name}/")
    mod.get_by_label("Tick item 1").check()
    press(mod, "Remove ticked")
    edit(author, posts[2], "Changed since")
    mod.get_by_label("All on this page").check()
    press(mod, "Approve ticked")
    see(mod.get_by_role("alert")).to_contain_text("Approved 1 item. Not the rest: This was edited")
    see(mod.get_by_role("article")).to_contain_text("Changed since")
    assert [club.now(post)["state"] for post in posts] == ["removed", "visible", "visible"]


def test_flair_and_the_tools_for_one_item(site, open_as):
    club, author = Club(site), site.member()
    post = author.submit(club.name, "Line-ups")
    mod, own = open_as(club.mod), open_as(author)
    mod.goto(f"/mod/{club.name}/flair")
    for text, kind in (("News", "post"), ("Fan", "user")):
        fill(mod, {"Text": text})
        mod.get_by_label("For", exact=True).select_option(kind)
        press(mod, "Save flair")
    own.goto(f"/r/{club.name}/flair/me")
    own.get_by_label("Fan").check()
    press(own, "Save")
    assert author.read(f"{club.path}/flair")["mine"]["text"] == "Fan"

    mod.goto(f"/do/{post['id']}/moderate")
    own.goto(f"/do/{post['id']}/moderate")
    see(own.get_by_label("Locked")).to_have_count(0)
    own.get_by_label("Spoiler").check()
    own.get_by_label("Flair", exact=True).select_option(label="News")
    press(own, "Save")
    mod.get_by_label("Locked").check()
    mod.get_by_label("Pinned").check()
    press(mod, "Save")
    now = club.screened(post)
    assert (now["flair"], now["spoiler"], now["locked"], now["pinned"]) == ("News", True, True, True)

    own.goto(f"/r/{club.name}/flair")
    own.get_by_role("link", name="News").click()
    see(own.get_by_role("article")).to_contain_text("Line-ups")


def test_a_private_community_takes_requests_and_bans(site, open_as):
    club, asker = Club(site), site.member()
    mod, outsider, missing = open_as(club.mod), open_as(asker), unique("c")
    mod.goto(f"/mod/{club.name}/settings")
    mod.get_by_label("Private").check()
    press(mod, "Save settings")
    seen = []
    for name in (club.name, missing):
        form = outsider.goto(f"/r/{name}/request").text()
        press(outsider, "Ask to join")
        seen.append((form + outsider.content()).replace(name, ""))
    assert seen[0] == seen[1]

    mod.goto(f"/mod/{club.name}/members")
    press(mod, f"Accept {asker.name}")
    assert asker.read(club.path)["joined"]
    mod.goto(f"/mod/{club.name}/moderators")
    fill(mod, {"Username": "nobody-at-all"})
    press(mod, "Appoint")
    see(mod.get_by_role("alert")).to_contain_text("Nobody here")
    mod.goto(f"/mod/{club.name}/bans")
    fill(mod, {"Username": f" u/{asker.name} ", "Days": "2"})
    press(mod, "Ban")
    assert asker.get(club.path).status_code == 404
    press(mod, f"Unban {asker.name}")
    assert asker.get(club.path).status_code == 200


def test_the_automod_editor_tries_saves_and_restores(site, open_as):
    club, author = Club(site), site.member()
    author.submit(club.name, "Free coins")
    site.settle()
    mod = open_as(club.mod)
    mod.goto(f"/mod/{club.name}/automod")
    first = "title: coins\naction: filter\n---\ncolour: red\naction: remove"
    fill(mod, {"Rules": first})
    press(mod, "Try on recent posts")
    see(mod.get_by_role("row", name="Free coins")).to_contain_text("filter")
    see(mod.get_by_text("Line 4:")).to_be_visible()
    press(mod, "Save")
    see(mod.get_by_role("status")).to_contain_text("1 rule in force")
    fill(mod, {"Rules": ""})
    press(mod, "Save")
    mod.get_by_role("link", name="Version 1").click()
    press(mod, "Save")
    saved = club.mod.read(f"{club.tools}/automod")
    assert (saved["version"], saved["yaml"]) == (3, first)


def test_a_member_writes_to_the_moderators_and_reads_their_answer(site, open_as):
    club = Club(site)
    mod, member = open_as(club.mod), open_as(site.member())
    member.goto(f"/r/{club.name}/modmail")
    fill(member, {"Subject": "My <post>", "Message": "Where did it go?"})
    press(member, "Send")
    mod.goto(f"/mod/{club.name}/modmail")
    mod.get_by_role("link", name="My <post>").click()
    fill(mod, {"Answer": "It is back."})
    press(mod, "Send")
    press(mod, "Archive")
    see(mod.get_by_text("No conversations")).to_be_visible()
    member.goto("/modmail")
    member.get_by_role("link", name="My <post>").click()
    see(member.get_by_role("article").last).to_contain_text("It is back.")
    assert club.mod.name not in member.content()
