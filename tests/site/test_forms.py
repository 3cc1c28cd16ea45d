"""Forms keep what was typed, say what is wrong, and take names as people write them."""

import re

from tests.support.media import picture
from tests.support.moderating import Club, report
from tests.support.pages import html, on_site


def test_a_rule_with_no_title_is_pointed_at(site):
    club = Club(site)
    page = on_site(club.mod).post(
        f"/mod/{club.name}/rules", data={"title0": "Be kind", "description1": "Why"}
    )
    assert re.search(r'name="title1"[^>]*aria-invalid', page.text)


def test_the_queue_keeps_a_reason_sent_with_nothing_ticked(site):
    club, author = Club(site), site.member()
    post = author.submit(club.name)
    report(author, post)
    fields = {"do": "remove", "shown": f"{post['id']}:1", "reason": "Off topic"}
    assert on_site(club.mod).post(f"/mod/{club.name}/", data=fields).text.count('value="Off topic"') == 1


def test_archiving_does_not_drop_a_typed_answer(site):
    club = Club(site)
    sent = on_site(site.member()).post(f"/r/{club.name}/modmail", data={"subject": "Why", "body": "Tell me"})
    browser = on_site(club.mod)
    page = browser.post(sent.headers["location"], data={"do": "archive", "body": "Because"})
    assert "Because</textarea>" in page.text
    assert "No conversations" not in html(browser, f"/mod/{club.name}/modmail")


def test_adding_a_flair_never_replaces_another(site):
    club = Club(site)
    browser, address = on_site(club.mod), f"/mod/{club.name}/flair"
    assert 'name="new"' in html(browser, address)
    fields = {"kind": "post", "id": "news", "text": "News", "new": "on"}
    assert [browser.post(address, data=fields).status_code for _ in range(2)] == [303, 303]
    assert "“News” has that id" in browser.post(address, data=fields | {"text": "Gossip"}).text
    assert [each["text"] for each in club.mod.read(f"{club.path}/flair")["post"]] == ["News"]


def test_your_own_wording_stays_with_its_flair(site):
    club, member = Club(site), site.member()
    for fields in ({"id": "fan", "text": "Fan", "editable": "on"}, {"id": "coach", "text": "Coach"}):
        on_site(club.mod).post(f"/mod/{club.name}/flair", data={"kind": "user", **fields})
    browser, address = on_site(member), f"/r/{club.name}/flair/me"
    browser.post(address, data={"flair_id": "fan", "flair_text": "Big fan"})
    shown = dict(re.findall(r'name="(was_\w+|flair_text)"[^>]* value="([^"]*)"', html(browser, address)))
    for flair_id, worn in (("fan", "Big fan"), ("coach", "Coach")):
        assert browser.post(address, data=shown | {"flair_id": flair_id}).status_code == 303
        assert member.read(f"{club.path}/flair")["mine"]["text"] == worn


def test_cancelling_a_report_returns_to_the_list(site):
    post = site.member().submit()
    assert 'href="/saved">Cancel' in html(
        on_site(site.member()), f"/do/{post['id']}/report?next=/saved"
    ).replace("&#x2f;", "/")


def test_a_name_may_be_typed_as_it_is_shown(site):
    club, admin = Club(site), on_site(site.admin())
    for spelling in ("u/{}", "/u/{}/", "@{}"):
        name = site.member().name
        typed = spelling.format(name)
        for address, fields in (
            (f"/mod/{club.name}/mutes", {"user": typed}),
            (f"/admin/communities/{club.name}", {"username": typed}),
        ):
            assert admin.post(address, data=fields).status_code == 303
        assert "No entry matches" not in html(admin, f"/mod/{club.name}/log?user={typed}")
        assert "Nobody here" not in html(admin, f"/admin/members?q={typed}")
        html(admin, f"/admin/spam/preview?usernames={typed}")
        assert on_site(club.mod).post("/settings/filters", data={"block": typed}).status_code == 303


def test_logging_out_never_leads_to_the_login_page(site):
    for page, lands in (
        ("/saved", "/"),
        ("/r/books/submit", "/"),
        ("/f/mine/", "/"),
        ("/r/mods/", "/r/mods/"),
    ):
        assert on_site(site.member()).post("/logout", data={"next": page}).headers["location"] == lands


def test_a_suspended_member_is_told_so_and_can_remove_their_avatar(site):
    member = site.member()
    browser = on_site(member)
    assert (
        browser.post(
            "/settings",
            files={"bio": (None, "Hi"), "file": ("me.png", picture())},
        ).status_code
        == 303
    )
    assert (
        on_site(site.admin()).post(f"/admin/members/{member.name}", data={"do": "suspend"}).status_code == 303
    )
    page = html(browser, "/settings")
    assert "Your account is suspended." in page
    assert "Remove your avatar" in page
    assert "<textarea" not in page
    assert browser.post("/settings", files={"bio": (None, "Changed")}).status_code == 403
    assert browser.post("/settings", files={"remove": (None, "on")}).status_code == 303
    assert "Remove your avatar" not in html(browser, "/settings")
